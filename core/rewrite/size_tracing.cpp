#include "core/rewrite/size_tracing.h"

#include "core/infer/dim_formulas.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/constants.h"
#include "core/rewrite/ports.h"
#include "core/rewrite/rewiring.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

namespace graft {
namespace {

/// -1 on overflow.
std::int64_t productOfSizes(std::span<const std::int64_t> sizes) {
    return static_cast<std::int64_t>(elementCount(sizes).value_or(UINT64_MAX));
}

/// 1 if the size has none.
Formula batchIn(const Formula& size) {
    const std::vector<std::string> names = size.symbols();
    const auto found =
        std::ranges::find_if(names, [](const std::string& name) { return name.starts_with(batchProbe); });
    return found == names.end() ? Formula(1) : Formula::symbol(*found);
}

bool hasBatch(const Formula& size) {
    return !batchIn(size).is(1);
}

/// Lets the copy, which is never run, have any size.
ValueId inputOfSize(Transaction& transaction, const Formula& size) {
    const Model& model = transaction.model();
    const ValueId id = transaction.add({.graph = model.main(), .name = unusedValueName(model, "graft_sized")});
    onnx::ValueInfoProto info;
    info.mutable_type()->mutable_tensor_type()->set_elem_type(dtype::float32);
    writeDim(size, *info.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim());
    makeInput(transaction, id, std::move(info));
    return id;
}

std::int64_t axisOf(const Node& node, std::int64_t rank) {
    const std::int64_t axis = node.intAttribute("axis", 0);
    return axis < 0 ? axis + rank : axis;
}

} // namespace

SizeTracer::SizeTracer(Model probed, DimValues oldSizes, const Progress& progress)
    : m_model(std::move(probed)),
      m_oldSizes(std::move(oldSizes)),
      m_progress(progress),
      m_shapes(m_model, {}, progress) {
    walk(m_model.main());
    m_shapes.update(m_model, {.nodes = {m_postponed.begin(), m_postponed.end()}}, m_progress);
}

bool SizeTracer::hasProbe(const Formula& size) const {
    return std::ranges::any_of(size.symbols(), [this](const std::string& name) { return m_oldSizes.contains(name); });
}

bool SizeTracer::hasProbe(ValueId id) const {
    return std::ranges::any_of(dimsOf(id), [this](const Formula& size) { return hasProbe(size); });
}

/// Other names get sizes that have many divisors and are unlikely to equal a constant. 0 if it is unknown.
std::int64_t SizeTracer::oldSize(const Formula& size) const {
    constexpr auto primes = std::to_array({101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151, 157, 163});
    return size
        .valueAt([&](const std::string& name) -> std::int64_t {
            const auto probe = m_oldSizes.find(name);
            return probe != m_oldSizes.end() ? probe->second
                                             : 32 * primes[std::hash<std::string>()(name) % primes.size()];
        })
        .value_or(0);
}

Formulas SizeTracer::dimsOf(ValueId id) const {
    const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
    return shape ? readDims(*shape) : Formulas();
}

Formulas SizeTracer::elementsIn(ValueId id) const {
    const Elements elements = m_shapes.fact(id) ? elementsOf(*m_shapes.fact(id)).value_or(Elements()) : Elements();
    return elements | std::views::transform(&Element::whole) | std::ranges::to<Formulas>();
}

void SizeTracer::notice(ValueId id) {
    const Formulas dims = dimsOf(id);
    for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
        if (!hasProbe(dims[axis]))
            continue;
        const Sighting sighting{dims[axis], id, axis};
        const std::string text = sighting.size.text();
        if (m_sightedSizes.insert(text).second)
            m_sightings.push_back(sighting);
        const GraphId home = m_model.value(id).graph;
        GraphId seenIn = home;
        while (seenIn && !m_localSizes.contains({seenIn, text}))
            seenIn = outerGraph(m_model, seenIn);
        if (seenIn)
            continue;
        m_localSizes.emplace(home, text);
        m_localSightings[home].push_back(sighting);
    }
}

/// Those of the outermost graph first.
std::vector<SizeTracer::Sighting> SizeTracer::sightingsSeenFrom(const Model& model, GraphId graph) const {
    std::vector<Sighting> sightings;
    for (; graph; graph = outerGraph(model, graph))
        if (const auto local = m_localSightings.find(graph); local != m_localSightings.end())
            sightings.insert_range(sightings.begin(), local->second);
    return sightings;
}

void SizeTracer::inferIfPostponed(NodeId id) {
    if (m_postponed.erase(id) > 0)
        m_shapes.update(m_model, {.nodes = {id}}, m_progress, &m_postponed);
}

void SizeTracer::walk(GraphId graph) {
    if (!graph || !m_walked.insert(graph).second)
        return;
    for (const Port& input : m_model.graph(graph).inputs.toVector())
        notice(input.value);
    for (const NodeId id : topologicalOrder(m_model, graph).nodes) {
        m_progress.check();
        if (!m_model.has(id))
            continue;
        inferIfPostponed(id);
        const Node node = m_model.node(id);
        for (const GraphId body : node.bodies)
            walk(body);
        walk(calledFunction(m_model, node));
        if (node.is("Resize") || std::ranges::any_of(node.inputs, [this](ValueId input) { return hasProbe(input); })) {
            static const std::map<std::string_view, void (SizeTracer::*)(NodeId, const Node&)> menders{
                {"Reshape", &SizeTracer::mendReshape},    {"Resize", &SizeTracer::mendResize},
                {"Expand", &SizeTracer::mendExpand},      {"Slice", &SizeTracer::mendSlice},
                {"Concat", &SizeTracer::mendConcat},      {"Gather", &SizeTracer::checkIndexing},
                {"GatherND", &SizeTracer::checkIndexing}, {"ScatterND", &SizeTracer::checkIndexing},
                {"LSTM", &SizeTracer::mendInitialStates}, {"GRU", &SizeTracer::mendInitialStates},
                {"RNN", &SizeTracer::mendInitialStates}};
            if (const auto mender = menders.find(node.opType()); mender != menders.end() && node.domain().empty())
                (this->*mender->second)(id, node);
        }
        for (const ValueId output : node.outputs)
            notice(output);
    }
}

void SizeTracer::make(Mend mend) {
    Transaction transaction(m_model);
    apply(transaction, mend, Formula::symbol);
    m_shapes.update(m_model, transaction.commit().changes(m_model), m_progress, &m_postponed);
    m_mends.push_back(std::move(mend));
}

/// One size becomes several axes: those that are sizes met before, as height and width are, or else the first.
Formulas SizeTracer::splitAmong(const Formula& size, std::span<const std::int64_t> old) const {
    Formulas sizes(old.begin(), old.end());
    Formula rest = size;
    const auto divides = [&rest](const Formula& part) { return (floorDiv(rest, part) * part).is(rest); };
    std::vector<const Sighting*> used;
    for (std::size_t axis = 0; axis < old.size() && old.size() > 1; ++axis) {
        for (const Sighting& seen : m_sightings) {
            const bool batchHasOwnAxis = old[axis] != 1 && std::ranges::contains(old, 1) && hasBatch(seen.size);
            if (!batchHasOwnAxis && oldSize(seen.size) == old[axis] && hasProbe(rest) && divides(seen.size) &&
                !std::ranges::contains(used, &seen)) {
                rest = floorDiv(rest, sizes[axis] = seen.size);
                used.push_back(&seen);
                break;
            }
        }
    }
    if (!hasProbe(rest))
        return sizes;
    sizes.assign(old.begin(), old.end());
    const auto first = std::ranges::find_if(old, [](std::int64_t each) { return each != 1; });
    const std::size_t axis = first == old.end() ? 0 : first - old.begin();
    sizes[axis] = floorDiv(size, productOfSizes(old) / old[axis]);
    return sizes;
}

/// The shape that `from` should get, where at the old sizes it got `old`. Runs of axes with equal products belong
/// together. An axis that was 1 could belong to either neighbour, and is taken to lead the next run.
Formulas SizeTracer::reshaped(const Formulas& from, const Dims& old) const {
    Formulas result;

    std::size_t i = 0;
    const auto isOne = [&](std::size_t axis) { return axis < from.size() && oldSize(from[axis]) == 1; };
    for (std::size_t j = 0; j < old.size();) {
        if (old[j] == 1) {
            // A 1 that stays fixed is passed over if the output has no room for both.
            const auto room = std::ranges::find_if(old.begin() + static_cast<std::ptrdiff_t>(j), old.end(),
                                                   [](std::int64_t n) { return n != 1; }) -
                              old.begin() - j;
            while (isOne(i) && !hasProbe(from[i]) && std::ranges::all_of(std::views::iota(i, i + room + 1), isOne))
                ++i;
            // Of more 1s than it had, a batch takes the first and any other size the last.
            const bool waits =
                isOne(i) && !hasBatch(from[i]) && !std::ranges::all_of(std::views::iota(i, i + room), isOne);
            if (isOne(i) || i == from.size() || !hasProbe(from[i])) {
                result.push_back(isOne(i) && !waits ? from[i++] : Formula(1));
                ++j;
                continue;
            }
        }
        const std::size_t first = j;
        Formula size = 1;
        for (std::int64_t have = 1, want = old[j++]; have != want || want == 1;) {
            if (have < want && i < from.size()) {
                have = productOfSizes(Dims{have, oldSize(from[i])});
                size = size * from[i++];
            } else if (have >= want && j < old.size() && want > 0) {
                want = productOfSizes(Dims{want, old[j++]});
            } else {
                return {};
            }
        }
        // Tokens, batch, features: the batch joins the tokens, and the features stay as they are.
        if (const Formula batch = batchIn(size); j == old.size() && first + 1 == j && !result.empty() &&
                                                 floorDiv(size, batch).number() && oldSize(batch) == 1) {
            result.back() = result.back() * batch;
            size = floorDiv(size, batch);
        }
        // The batch may also come back out of the tokens, behind them.
        const bool takesOne = j < old.size() && old[j] == 1 && !isOne(i) && hasBatch(size) &&
                              oldSize(batchIn(size)) == 1 && old[first] != 1;
        j += takesOne ? 1 : 0;
        result.append_range(splitAmong(size, std::span(old).subspan(first, j - first)));
    }
    for (; i < from.size() && !result.empty(); ++i)
        result.back() = result.back() * from[i];
    return result;
}

void SizeTracer::mendReshape(NodeId id, const Node& node) {
    const Formulas from = dimsOf(node.input(0));
    Formulas target = elementsIn(node.input(1));
    Dims old;
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (target[axis].is(0) && axis < from.size() && node.intAttribute("allowzero", 0) == 0)
            target[axis] = from[axis];
        old.push_back(target[axis].is(-1) ? 1 : oldSize(target[axis]));
    }
    const std::int64_t total = productOfSizes(
        from | std::views::transform([this](const Formula& size) { return oldSize(size); }) | std::ranges::to<Dims>());
    const auto open = std::ranges::find_if(target, [](const Formula& size) { return size.is(-1); });
    if (old.empty() || total <= 0 || productOfSizes(old) <= 0)
        return;
    if (open != target.end())
        old[open - target.begin()] = total / productOfSizes(old);
    const Formulas wanted = productOfSizes(old) == total ? reshaped(from, old) : Formulas();
    // An axis that the model computes from a probe already is right.
    const auto isRight = [this](const Formula& given, const Formula& size) {
        return given.is(-1) || hasProbe(given) || !hasProbe(size);
    };
    const bool isAccountedFor =
        productOf(target).is(productOf(from)) ||
        (open != target.end() && std::ranges::all_of(productOf(from).symbols(), [&](const std::string& name) {
             return !m_oldSizes.contains(name) || std::ranges::contains(productOf(target).symbols(), name);
         }));
    if (wanted.size() != target.size() || isAccountedFor || std::ranges::equal(target, wanted, isRight))
        return;
    Mend mend{id, 1, Mend::Kind::ReshapeTarget};
    // Other names were given stand-in sizes, which must not get into the model.
    const auto isForeign = [this](const std::string& name) { return !m_oldSizes.contains(name); };
    const bool hasStandIns = std::ranges::any_of(productOf(from).symbols(), isForeign);
    for (const auto& [given, size] : std::views::zip(target, wanted)) {
        if (given.is(-1))
            mend.sizes.push_back(hasStandIns ? given : size);
        else if (!hasProbe(size) || hasProbe(given))
            mend.sizes.push_back(given.number() || hasProbe(given) ? given : Formula());
        else if (given.number() && std::ranges::any_of(size.symbols(), isForeign))
            return;
        else
            mend.sizes.push_back(size);
    }
    m_reshaped[id] = from;
    make(std::move(mend));
}

/// An axis that is not scaled follows its input, and one that grows goes to a size met before or by the same factor.
/// One that shrinks to a fixed size is meant to.
void SizeTracer::mendResize(NodeId id, const Node& node) {
    const Formulas from = dimsOf(node.input(0));
    Formulas sizes = elementsIn(node.input(3));
    Dims axes = node.attribute("axes") ? Dims(std::from_range, node.attribute("axes")->ints())
                                       : std::views::iota(std::int64_t{0}, std::ssize(from)) | std::ranges::to<Dims>();
    bool changed = false;
    for (auto&& [axis, size] : std::views::zip(axes, sizes)) {
        const std::optional<std::size_t> index = axisIndex(axis, from.size());
        const std::int64_t fixed = size.number().value_or(0);
        const std::int64_t old = index ? oldSize(from[*index]) : 0;
        // What was pooled to one pixel goes back to the size of the map that it came from.
        const auto map = std::ranges::find_if(m_sightings, [&, at = axis](const Sighting& each) {
            return each.axis == at && oldSize(each.size) == fixed;
        });
        if (index && from[*index].is(1) && fixed > 1 && map != m_sightings.end()) {
            size = map->size;
            changed = true;
            continue;
        }
        if (!index || old <= 0 || fixed < old || !hasProbe(from[*index])) {
            size = size.number() ? size : Formula();
            continue;
        }
        const auto seen = std::ranges::find_if(m_sightings, [&, &source = from[*index]](const Sighting& each) {
            return oldSize(each.size) == fixed && each.size.symbols() == source.symbols();
        });
        size = fixed > old && seen != m_sightings.end() ? seen->size : floorDiv(from[*index] * fixed, old);
        changed = true;
    }
    if (changed)
        make({id, 3, Mend::Kind::Sizes, sizes});
}

void SizeTracer::mendExpand(NodeId id, const Node& node) {
    const Formulas from = dimsOf(node.input(0));
    Formulas sizes = elementsIn(node.input(1));
    bool changed = false;
    for (auto&& [size, given] : std::views::zip(from | std::views::reverse, sizes | std::views::reverse))
        if (hasProbe(size) && given.is(oldSize(size)) && !given.is(1))
            std::tie(given, changed) = std::pair(1, true);
    for (Formula& size : sizes)
        size = size.number() ? size : Formula();
    if (changed)
        make({id, 1, Mend::Kind::Sizes, sizes});
}

/// One that ran to the end of an axis goes on doing so, unless it picks one place of another axis than the batch.
void SizeTracer::mendSlice(NodeId id, const Node& node) {
    const Formulas from = dimsOf(node.input(0));
    const onnx::AttributeProto* listed = node.attribute("axes");
    const Dims axes =
        listed ? Dims(std::from_range, listed->ints()) : constantInts(m_model, node.input(3)).value_or(Dims());
    Dims ends = node.attribute("ends") ? Dims(std::from_range, node.attribute("ends")->ints())
                                       : constantInts(m_model, node.input(2)).value_or(Dims());
    const Dims steps = constantInts(m_model, node.input(4)).value_or(Dims());
    const Dims starts = node.attribute("starts") ? Dims(std::from_range, node.attribute("starts")->ints())
                                                 : constantInts(m_model, node.input(1)).value_or(Dims());
    const Dims before = ends;
    for (std::size_t k = 0; k < ends.size() && (k < axes.size() || !node.input(3)); ++k) {
        const std::optional<std::size_t> axis =
            axisIndex(k < axes.size() ? axes[k] : static_cast<std::int64_t>(k), from.size());
        const bool picksOne = k < starts.size() && starts[k] + 1 == ends[k];
        if (axis && (picksOne ? hasBatch(from[*axis]) : hasProbe(from[*axis])) && ends[k] == oldSize(from[*axis]) &&
            (k >= steps.size() || steps[k] > 0))
            ends[k] = INT32_MAX;
    }
    if (ends != before)
        make({id, 2, Mend::Kind::Sizes, {ends.begin(), ends.end()}});
}

/// As a class token is joined to each image of a batch.
void SizeTracer::mendConcat(NodeId id, const Node& node) {
    const Formulas leader =
        dimsOf(*std::ranges::find_if(node.inputs, [this](ValueId input) { return hasProbe(input); }));
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        const Formulas own = dimsOf(node.inputs[slot]);
        Formulas sizes(own.size(), 1);
        for (std::int64_t axis = 0; own.size() == leader.size() && axis < std::ssize(own); ++axis)
            if (axis != axisOf(node, std::ssize(own)) && own[axis].is(1) && hasProbe(leader[axis]) &&
                oldSize(leader[axis]) == 1)
                sizes[axis] = leader[axis];
        if (hasProbe(productOf(sizes)) && !m_shapes.fact(node.inputs[slot])->fromData)
            make({id, slot, Mend::Kind::Broadcast, sizes});
    }
}

void SizeTracer::checkIndexing(NodeId id, const Node& node) {
    const Formulas from = dimsOf(node.input(0));
    const std::int64_t axis = axisOf(node, std::ssize(from));
    const Shared<Fact>& indices = m_shapes.fact(node.input(1));
    if (!m_batchPicker && axis >= 0 && axis < std::ssize(from) && hasBatch(from[axis]) && indices &&
        !indices->fromData && numbersOf(dimsOf(node.input(1))) && shapeOf(&indices->type) &&
        std::ranges::none_of(elementsIn(node.input(1)), hasBatch))
        m_batchPicker = id;
}

void SizeTracer::mendInitialStates(NodeId id, const Node& node) {
    const Formulas from = dimsOf(node.input(0));
    const std::size_t axis = node.intAttribute("layout", 0) == 1 ? 0 : 1;
    for (const std::size_t slot : {5, 6}) {
        const Formulas state = dimsOf(node.input(slot));
        if (from.size() != 3 || state.size() != 3 || !state[axis].is(1) || !hasProbe(from[axis]) ||
            m_shapes.fact(node.input(slot))->fromData)
            continue;
        Formulas sizes(3, 1);
        sizes[axis] = from[axis];
        make({id, slot, Mend::Kind::Broadcast, sizes});
    }
}

void SizeTracer::apply(Transaction& transaction, const Mend& mend,
                       const std::function<Formula(const std::string&)>& sizeOf) const {
    const Model& model = transaction.model();
    const Node node = model.node(mend.node);
    const ValueId old = node.input(mend.slot);
    GraphWriter graph = GraphWriter::before(transaction, mend.node);
    const auto pick = [&graph](ValueId vector, std::int64_t index) {
        return ops::Gather(graph).data(vector).indices(graph.ints({index}, "axis")).build();
    };
    const auto computed = [&](const Formula& size) {
        for (const Sighting& seen : sightingsSeenFrom(model, node.graph)) {
            const std::int64_t factor = floorDiv(size, seen.size).number().value_or(0);
            if (!(seen.size * factor).is(size))
                continue;
            const ValueId found = pick(ops::Shape(graph).data(seen.value).build(), seen.axis);
            return factor == 1 ? found : ops::Mul(graph).A(found).B(graph.ints({factor}, "factor")).build();
        }
        if (&model == &m_model && outermostGraph(model, node.graph) == model.main())
            return ops::Shape(graph).data(inputOfSize(transaction, size)).build();
        fail("{} has a size that no tensor before it has, so it cannot follow the input.", describe(model, mend.node));
    };
    const Formulas from = m_reshaped.contains(mend.node) ? m_reshaped.at(mend.node) : Formulas();
    const bool isTarget = mend.kind == Mend::Kind::ReshapeTarget;
    bool mayLeaveOpen =
        isTarget && std::ranges::all_of(mend.sizes, [](const Formula& size) { return size.isKnown() && !size.is(-1); });
    Dims numbers;
    std::vector<ValueId> parts(mend.sizes.size());
    // The one axis that may be left open goes to a size that no tensor has, if there is one.
    const auto isSighted = [this](const Formula& size) {
        return size.number() || m_sightedSizes.contains(size.text());
    };
    const bool allSighted = std::ranges::all_of(mend.sizes, isSighted);
    for (std::size_t axis = 0; axis < mend.sizes.size(); ++axis) {
        const Formula& size = mend.sizes[axis];
        std::optional<std::int64_t> number = size.rewritten({.symbol = sizeOf}).number();
        if (!number && isTarget && axis < from.size() && from[axis].is(size))
            number = 0;
        else if (!number && (allSighted || !isSighted(size)) && std::exchange(mayLeaveOpen, false))
            number = -1;
        else if (!number)
            parts[axis] = size.isKnown() ? computed(size) : pick(old, static_cast<std::int64_t>(axis));
        numbers.push_back(number.value_or(0));
    }
    if (node.attribute("ends")) {
        changeNode(transaction, mend.node,
                   [&numbers](onnx::NodeProto& proto) { putAttribute(proto, onnx::MakeAttribute("ends", numbers)); });
        return;
    }
    const bool isFixedList = std::ranges::none_of(parts, [](ValueId part) { return static_cast<bool>(part); });
    for (std::size_t axis = 0; axis < parts.size() && !isFixedList; ++axis)
        parts[axis] = parts[axis] ? parts[axis] : graph.ints({numbers[axis]}, "size");
    Tensor list = intsTensor(numbers);
    if (node.is("Slice") && elementTypeOf(m_shapes.type(node.input(1))) == dtype::int32)
        list = numbersTensor(dtype::int32, std::vector<double>(numbers.begin(), numbers.end()), list.dims);
    ValueId sizes = isFixedList ? graph.constant(list, "shape") : ops::Concat(graph).inputs(parts).axis(0).build();
    if (mend.kind == Mend::Kind::Broadcast)
        sizes = ops::Expand(graph).input(old).shape(sizes).build();
    transaction.setInput(mend.node, mend.slot, sizes);
    if (isTarget)
        changeNode(transaction, mend.node, [](onnx::NodeProto& proto) { eraseAttribute(proto, "allowzero"); });
}

NodeId SizeTracer::whereLost(ValueId output) const {
    const Formulas dims = dimsOf(output);
    if (hasProbe(output) || !std::ranges::all_of(dims, [](const Formula& size) { return size.number().has_value(); }) ||
        !shapeOf(m_shapes.type(output)))
        return {};
    std::vector<ValueId> pending{output};
    Table<ValueId, bool> seen;
    for (std::size_t next = 0; next < pending.size(); ++next) {
        const NodeId id = m_model.producer(pending[next]);
        for (const ValueId input :
             id && !m_model.node(id).is("Shape") ? dependencies(m_model, id) : std::vector<ValueId>()) {
            if (hasProbe(input))
                return id;
            if (!std::exchange(seen.edit(input), true))
                pending.push_back(input);
        }
    }
    return {};
}

} // namespace graft
