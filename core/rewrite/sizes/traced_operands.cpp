// A value that has an old size as a number, where it meets one that follows the inputs, was made for the size at which
// the model was traced. This goes back from there to the constant that decides its size.

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/constants.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {
namespace {

bool broadcasts(const Node& node) {
    return node.isOneOf("Add Sub Mul Div Mod Pow Min Max Sum Mean And Or Xor Equal Greater GreaterOrEqual Less "
                        "LessOrEqual Where PRelu");
}

/// Makes values take sizes. In each list of wanted sizes an unknown one means that the axis stays as it is.
class SizePuller {
public:
    /// `merges` are those of the axes that are wanted.
    SizePuller(SizeTrace& trace, Merges merges) : m_trace(trace), m_merges(std::move(merges)) {}

    bool pull(NodeId user, std::size_t slot, Formulas wanted) {
        constexpr int deepest = 200;
        const ValueId value = m_trace.model().node(user).input(slot);
        const Formulas own = m_trace.dimsOf(value);
        if (own.size() != wanted.size() || m_depth > deepest)
            return false;
        for (auto&& [size, ownSize] : std::views::zip(wanted, own))
            if (!m_trace.hasProbe(size) || !ownSize.is(m_trace.oldSize(size)))
                size = Formula();
        if (std::ranges::none_of(wanted, &Formula::isKnown))
            return true;
        if (hasStoredData(m_trace.model(), value))
            return extendConstant(m_trace, user, slot, wanted, m_merges);
        const NodeId producer = m_trace.model().producer(value);
        ++m_depth;
        const bool follows = producer && pullThrough(producer, Node(m_trace.model().node(producer)), wanted);
        --m_depth;
        return follows;
    }

    /// The input is broadcast, so its axes line up with the last of `wanted`.
    bool pullFromEnd(NodeId user, std::size_t slot, const Formulas& wanted) {
        const std::size_t rank = m_trace.dimsOf(m_trace.model().node(user).input(slot)).size();
        if (rank > wanted.size())
            return false;
        Formulas last(wanted.end() - static_cast<std::ptrdiff_t>(rank), wanted.end());
        for (Formula& size : last)
            size = m_trace.oldSize(size) == 1 ? Formula() : size;
        return pull(user, slot, last);
    }

private:
    bool pullThrough(NodeId id, const Node& node, const Formulas& wanted) {
        if (broadcasts(node))
            return !readsOldSize(node, wanted) &&
                   std::ranges::all_of(std::views::iota(std::size_t{0}, node.inputs.size()),
                                       [&](std::size_t slot) { return pullFromEnd(id, slot, wanted); });
        if (node.isOneOf("Identity Cast Not Neg Abs Sin Cos Exp Log Sqrt Relu Sigmoid Tanh Floor CumSum Trilu"))
            return pull(id, 0, wanted);
        if (node.isOneOf("Reshape Flatten Squeeze Unsqueeze"))
            return pullThroughReshape(id, node, wanted);
        if (node.is("Transpose") && node.attribute("perm")) {
            Formulas before(wanted.size());
            for (const auto& [axis, size] : std::views::zip(node.attribute("perm")->ints(), wanted))
                before.at(axis) = size;
            return pull(id, 0, before);
        }
        if (node.is("Resize") && m_trace.elementsIn(node.input(3)).size() == wanted.size())
            return setSizes(id, "sizes", 3, wanted);
        if (node.is("Resize") && node.input(2))
            return pullThroughScales(id, node, wanted);
        if (node.is("ConstantOfShape"))
            return setSizes(id, "", 0, wanted);
        if (node.is("Expand") && m_trace.elementsIn(node.input(1)).size() == wanted.size())
            return pullFromEnd(id, 0, wanted) && setSizes(id, "", 1, wanted);
        if (node.is("Tile"))
            return pullThroughTile(id, node, wanted);
        if (node.is("Range"))
            return pullThroughRange(id, node, wanted.front());
        if (node.is("Slice"))
            return pullThroughSlice(id, node, wanted);
        if (node.is("Gather"))
            return pullThroughGather(id, node, wanted);
        if (node.is("Concat"))
            return pullThroughConcat(id, node, wanted);
        if (node.is("MatMul") && wanted.size() > 1 && !wanted.back().isKnown() &&
            m_trace.dimsOf(node.input(1)).size() == 2)
            return pull(id, 0, wanted);
        return false;
    }

    bool setSizes(NodeId id, const char* attribute, std::size_t slot, const Formulas& sizes) {
        m_trace.applyFix(id, [=](SizeWriter& writer) { writer.setList(attribute, slot, sizes); });
        return true;
    }

    /// Positions are often scaled by the size, and such a number would stay as it was.
    bool readsOldSize(const Node& node, const Formulas& wanted) const {
        Dims sizes;
        for (const Formula& size : wanted)
            sizes.append_range(m_trace.oldSizes(factorsOf(m_trace, size, m_merges)));
        for (const ValueId input : node.inputs) {
            const std::optional<Tensor> scalar = smallConstant(m_trace.model(), input, 1);
            const double number = scalar && scalar->count() == 1 ? std::abs(scalar->numberAt(0)) : 0;
            for (const std::int64_t size : sizes)
                for (const double count : {static_cast<double>(size), static_cast<double>(size - 1),
                                           (static_cast<double>(size) - 1) / 2, static_cast<double>(size) / 2})
                    if (count > 1 && (std::abs(number - count) < 1e-4 || std::abs(number * count - 1) < 1e-5))
                        return true;
        }
        return false;
    }

    Formulas filledIn(const Formulas& wanted, ValueId value) const {
        Formulas sizes = m_trace.dimsOf(value);
        for (auto&& [size, better] : std::views::zip(sizes, wanted))
            size = better.isKnown() ? better : size;
        return sizes;
    }

    bool pullThroughReshape(NodeId id, const Node& node, const Formulas& wanted) {
        const Formulas sizes = filledIn(wanted, node.outputs.front());
        const Formulas before =
            reshapedTo(m_trace, id, sizes, m_merges, m_trace.oldSizes(m_trace.dimsOf(node.input(0))));
        if (before.empty() || !pull(id, 0, before))
            return false;
        if (node.is("Reshape"))
            m_trace.applyFix(id, [before, sizes](SizeWriter& writer) {
                writer.becomes("Reshape", {writer.node().input(0), writer.reshapeTarget(before, sizes)});
            });
        return true;
    }

    /// TensorFlow's converter writes the size to which a pooled map is spread as factors.
    bool pullThroughScales(NodeId id, const Node& node, const Formulas& wanted) {
        const Formulas from = m_trace.dimsOf(node.input(0));
        const auto staysOrIsFixed = [](const Formula& size, const Formula& own) {
            return !size.isKnown() || own.number();
        };
        if (node.attribute("axes") || !std::ranges::equal(wanted, from, staysOrIsFixed))
            return false;
        const bool needsScales = opsetOf(m_trace.model(), node.graph, "") < 13;
        m_trace.applyFix(id, [needsScales, sizes = filledIn(wanted, node.outputs.front())](SizeWriter& writer) {
            const Tensor none = numbersTensor(dtype::float32, {}, {0});
            writer.setInput(2, needsScales ? writer.graph().constant(none, "scales") : ValueId{});
            writer.setInput(3, writer.list(sizes));
        });
        return true;
    }

    bool pullThroughTile(NodeId id, const Node& node, const Formulas& wanted) {
        const Formulas own = m_trace.dimsOf(node.input(0));
        const Formulas repeats = m_trace.elementsIn(node.input(1));
        if (own.size() != wanted.size() || repeats.size() != wanted.size())
            return false;
        Formulas before(wanted.size());
        Formulas newRepeats(wanted.size());
        for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
            if (wanted[axis].isKnown() && !own[axis].is(1) && !repeats[axis].is(1))
                return false;
            (own[axis].is(1) ? newRepeats : before)[axis] = wanted[axis];
        }
        return pull(id, 0, before) && setSizes(id, "", 1, newRepeats);
    }

    bool pullThroughRange(NodeId id, const Node& node, const Formula& count) {
        const std::optional<Tensor> start = smallConstant(m_trace.model(), node.input(0), 1);
        const std::optional<Tensor> step = smallConstant(m_trace.model(), node.input(2), 1);
        // Positions in a merged map would have to be taken apart by its old width.
        if (!start || !step || step->numberAt(0) != 1 || (start->numberAt(0) != 0 && start->numberAt(0) != 1) ||
            count.symbols().size() > 1)
            return false;
        m_trace.applyFix(id, [limit = count + static_cast<std::int64_t>(start->numberAt(0)), type = start->type](
                                 SizeWriter& writer) { writer.setInput(1, writer.scalar(limit, type)); });
        return true;
    }

    /// The first rows of a longer table are still its first rows.
    bool pullThroughSlice(NodeId id, const Node& node, Formulas wanted) {
        const Dims starts = listOf(m_trace, node, "starts", 1).value_or(Dims());
        const Dims axes =
            listOf(m_trace, node, "axes", 3, {std::from_range, std::views::iota(std::int64_t{0}, std::ssize(starts))})
                .value_or(Dims());
        const Dims steps = listOf(m_trace, node, "steps", 4, Dims(starts.size(), 1)).value_or(Dims());
        const Formulas own = m_trace.dimsOf(node.input(0));
        Formulas ends = formulasOf(listOf(m_trace, node, "ends", 2).value_or(Dims()));
        if (starts.empty() || axes.size() != starts.size() || steps.size() != starts.size() ||
            ends.size() != starts.size() || own.size() != wanted.size())
            return false;
        bool movesEnd = false;
        for (auto&& [axis, start, step, end] : std::views::zip(axes, starts, steps, ends)) {
            const std::size_t index = axisIndex(axis, wanted.size()).value_or(0);
            if (!wanted[index].isKnown())
                continue;
            if (start != 0 || step != 1 || wanted[index].symbols().size() > 1)
                return false;
            end = wanted[index];
            movesEnd = true;
            if (!own[index].is(m_trace.oldSize(end)))
                wanted[index] = Formula();
        }
        return pull(id, 0, wanted) && (!movesEnd || setSizes(id, "ends", 2, ends));
    }

    bool pullThroughGather(NodeId id, const Node& node, const Formulas& wanted) {
        const std::size_t rank = m_trace.dimsOf(node.input(0)).size();
        const std::optional<std::size_t> axis = axisIndex(node.intAttribute("axis", 0), rank);
        if (!axis || wanted.size() + 1 < rank)
            return false;
        const auto first = wanted.begin() + static_cast<std::ptrdiff_t>(*axis);
        const auto last = first + static_cast<std::ptrdiff_t>(wanted.size() + 1 - rank);
        Formulas table(wanted.begin(), first);
        table.emplace_back();
        table.insert(table.end(), last, wanted.end());
        return pull(id, 0, table) && pull(id, 1, {first, last});
    }

    bool pullThroughConcat(NodeId id, const Node& node, const Formulas& wanted) {
        const std::size_t axis = axisIndex(node.intAttribute("axis", 0), wanted.size()).value_or(0);
        Dims oldParts;
        for (const ValueId input : node.inputs)
            oldParts.push_back(
                m_trace.dimsOf(input).size() == wanted.size() ? m_trace.oldSize(m_trace.dimsOf(input)[axis]) : 0);
        Formulas parts(oldParts.size());
        for (const Merge& sum : m_trace.sums)
            if (sum.size.is(wanted[axis]) && m_trace.oldSizes(sum.factors) == oldParts)
                parts = sum.factors;
        if (wanted[axis].isKnown() && !parts.front().isKnown())
            return false;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            Formulas own = wanted;
            own[axis] = parts[slot];
            if (!pull(id, slot, own))
                return false;
        }
        return true;
    }

    SizeTrace& m_trace;
    Merges m_merges;
    int m_depth = 0;
};

/// The inputs of a node whose sizes must agree, with their axes lined up at the end.
struct Alignment {
    std::vector<std::size_t> slots;
    /// Axes, counted back from the last as 1, on which they may differ.
    std::set<std::size_t> freeAxes;
    /// Whether a size of 1 fits any other.
    bool broadcasts = false;
};

std::optional<Alignment> alignmentOf(const SizeTrace& trace, const Node& node) {
    const std::vector<std::size_t> all(std::from_range, std::views::iota(std::size_t{0}, node.inputs.size()));
    const std::size_t rank = trace.dimsOf(node.input(0)).size();
    if (broadcasts(node))
        return Alignment{all, {}, true};
    if (node.is("MatMul"))
        return Alignment{all, {1, 2}, true};
    const std::optional<std::size_t> axis = axisIndex(node.intAttribute("axis", 0), rank);
    if (axis && node.isOneOf("Concat GatherElements ScatterElements Scatter"))
        return Alignment{all, {rank - *axis}};
    return std::nullopt;
}

/// What has no batch is the same for every sample, so it is repeated for each. Returns the sizes that are left to
/// follow.
Formulas repeatForSamples(SizeTrace& trace, NodeId id, std::size_t slot, Formulas wanted, const Merges& merges,
                          bool broadcasts) {
    const ValueId value = trace.model().node(id).input(slot);
    const Formulas own = trace.dimsOf(value);
    Formulas repeats(own.size(), 1);
    for (auto&& [size, ownSize, count] : std::views::zip(wanted, own, repeats)) {
        if (!trace.hasFreeBatch(size) || !ownSize.is(trace.oldSize(size)))
            continue;
        const Formula batch = trace.batchIn(size);
        const bool leads = factorsOf(trace, size, merges).front().is(batch);
        if (leads && !trace.dependsOnData(value) && !(broadcasts && ownSize.is(1)))
            count = batch;
        size = floorDiv(size, batch);
    }
    if (!trace.hasProbe(productOf(repeats)))
        return wanted;
    const bool onlyExpands = std::ranges::equal(
        own, repeats, [](const Formula& size, const Formula& count) { return size.is(1) || count.is(1); });
    trace.applyFix(id, [slot, repeats, onlyExpands](SizeWriter& writer) {
        GraphWriter& graph = writer.graph();
        const ValueId single = writer.node().input(slot);
        const ValueId counts = writer.list(repeats);
        writer.setInput(slot, onlyExpands ? ops::Expand(graph).input(single).shape(counts).build()
                                          : ops::Tile(graph).input(single).repeats(counts).build());
    });
    return wanted;
}

void fitOperand(SizeTrace& trace, NodeId id, std::size_t slot, Formulas wanted, const Merges& merges, bool broadcasts) {
    wanted = repeatForSamples(trace, id, slot, std::move(wanted), merges, broadcasts);
    for (Formula& size : wanted)
        if (broadcasts && trace.oldSize(size) == 1)
            size = Formula();
    SizePuller(trace, merges).pull(id, slot, wanted);
}

void fitInitialStates(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas input = trace.dimsOf(node.input(0));
    const std::size_t batchAxis = node.intAttribute("layout", 0) == 1 ? 0 : 1;
    for (const std::size_t slot : {5, 6}) {
        Formulas wanted(3);
        if (input.size() != wanted.size() || trace.dimsOf(node.input(slot)).size() != wanted.size())
            continue;
        wanted[batchAxis] = input[batchAxis];
        // A state that the caller keeps may have its batch on the axis of the directions, since both were 1.
        const Formulas own = trace.dimsOf(node.input(slot));
        if (batchAxis == 1 && trace.hasFreeBatch(own[0]) && (own[0] * own[1]).is(wanted[1])) {
            trace.applyFix(id, [slot, own, sizes = Formulas{1, wanted[1], own[2]}](SizeWriter& writer) {
                const ValueId state = writer.node().input(slot);
                writer.setInput(
                    slot, ops::Reshape(writer.graph()).data(state).shape(writer.reshapeTarget(own, sizes)).build());
            });
            continue;
        }
        // States of zeros fit the samples in any order, and others can only be repeated.
        if (!hasStoredData(trace.model(), node.input(slot)) || !trace.hasProbe(wanted[batchAxis]) ||
            !extendConstant(trace, id, slot, wanted))
            fitOperand(trace, id, slot, wanted, trace.mergesOf(node.input(0)), false);
    }
}

/// TensorFlow's converter writes a layer normalisation as one whose channels are the tokens, with scales of 1.
void fitChannelScales(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas dims = trace.dimsOf(node.input(0));
    for (const std::size_t slot : {1, 2})
        if (dims.size() > 1 && trace.hasProbe(dims[1]))
            extendConstant(trace, id, slot, {dims[1]});
}

/// Whether the value has that number as a size or, being a list of sizes, as an element.
bool holdsSize(const SizeTrace& trace, ValueId id, const std::set<std::int64_t>& sizes, bool asElement) {
    const Dims numbers =
        asElement ? constantInts(trace.model(), id).value_or(Dims()) : storedShape(trace.model(), id).dims;
    return std::ranges::any_of(numbers, [&sizes](std::int64_t number) { return sizes.contains(number); });
}

} // namespace

void fitOperands(SizeTrace& trace, NodeId id, const Node& node) {
    if (node.isOneOf("LSTM GRU RNN"))
        fitInitialStates(trace, id, node);
    if (node.isOneOf("BatchNormalization InstanceNormalization"))
        fitChannelScales(trace, id, node);
    const std::optional<Alignment> alignment = alignmentOf(trace, node);
    if (!alignment)
        return;
    // From the last axis back, the sizes that follow the inputs.
    Formulas leading;
    Merges merges;
    for (const std::size_t slot : alignment->slots) {
        const Formulas dims = trace.dimsOf(node.input(slot));
        leading.resize(std::max(leading.size(), dims.size()));
        for (std::size_t back = 1; back <= dims.size(); ++back)
            if (!alignment->freeAxes.contains(back) && trace.hasProbe(dims[dims.size() - back]))
                leading[back - 1] = dims[dims.size() - back];
        if (merges.empty() || !node.isWide())
            merges.append_range(trace.mergesOf(node.input(slot)));
    }
    for (const std::size_t slot : alignment->slots) {
        const std::size_t rank = trace.dimsOf(node.input(slot)).size();
        fitOperand(trace, id, slot, {std::from_range, leading | std::views::take(rank) | std::views::reverse}, merges,
                   alignment->broadcasts);
    }
}

std::string constantToChange(const SizeTrace& trace, NodeId id) {
    const Model& model = trace.model();
    std::set<std::int64_t> sizes;
    for (const SizeSource& seen : trace.sources())
        if (trace.hasProbe(seen.size) && trace.oldSize(seen.size) > 1)
            sizes.insert(trace.oldSize(seen.size));
    std::vector<NodeId> nodes{id};
    std::unordered_set<NodeId> seen{id};
    std::string sizeList;
    for (std::size_t next = 0; next < nodes.size(); ++next) {
        for (const auto& [slot, input] : std::views::enumerate(model.node(nodes[next]).inputs)) {
            // The weights of a layer on the way have an old size only by chance.
            const bool isLayer = next > 0 && slot > 0 && model.node(nodes[next]).isOneOf("Conv Gemm MatMul");
            if (!input || isLayer || trace.hasProbe(input))
                continue;
            const std::string name = valueReference(model, input);
            if (hasStoredData(model, input) && holdsSize(trace, input, sizes, false))
                return formatted("The constant \"{}\", of shape {}, was made for the old size. \"import-weight {} FILE "
                                 "--as-is\" replaces it.",
                                 model.value(input).name, dimsText(storedShape(model, input).dims), name);
            if (hasStoredData(model, input) && holdsSize(trace, input, sizes, true) && sizeList.empty())
                sizeList = formatted("The constant \"{}\" holds the old size. \"set-const {} {} …\" changes it.",
                                     model.value(input).name, nodeReference(model, nodes[next]), slot);
            if (const NodeId producer = model.producer(input); producer && seen.insert(producer).second)
                nodes.push_back(producer);
        }
    }
    return sizeList;
}

} // namespace graft
