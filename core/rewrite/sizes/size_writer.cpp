#include "core/rewrite/sizes/size_writer.h"

#include "core/infer/dim_formulas.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/rewrite/ports.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/tensor_math.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

namespace graft {
namespace {

/// Lets the probed copy, which is never run, have any size.
ValueId inputOfSize(Transaction& transaction, const Formula& size) {
    const Model& model = transaction.model();
    const ValueId id = transaction.add({.graph = model.main(), .name = unusedValueName(model, "graft_sized")});
    onnx::ValueInfoProto info;
    info.mutable_type()->mutable_tensor_type()->set_elem_type(dtype::float32);
    writeDim(size, *info.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim());
    makeInput(transaction, id, std::move(info));
    return id;
}

ValueId elementOf(GraphWriter& graph, ValueId vector, std::int64_t index) {
    return ops::Gather(graph).data(vector).indices(graph.ints({index}, "axis")).build();
}

/// The number by which `whole` is divided, rounding down, to give `size`. 0 if there is none.
std::int64_t divisorBetween(const Formula& whole, const Formula& size) {
    constexpr std::int64_t large = 1 << 20;
    const auto sizeOf = [](const std::string&) { return large; };
    const std::int64_t part = size.valueAt(sizeOf).value_or(0);
    const std::int64_t divisor = part > 0 ? whole.valueAt(sizeOf).value_or(0) / part : 0;
    return divisor > 1 && floorDiv(whole, divisor).is(size) ? divisor : 0;
}

} // namespace

bool isMultipleOf(const Formula& size, const Formula& part) {
    return (floorDiv(size, part) * part).is(size);
}

void SizeSources::add(const Model& model, const SizeSource& source) {
    const std::string text = source.size.text();
    const GraphId home = model.value(source.value).graph;
    for (GraphId graph = home; graph; graph = outerGraph(model, graph))
        if (m_known.contains({graph, text}))
            return;
    m_known.emplace(home, text);
    m_byGraph[home].push_back(m_all.size());
    m_all.push_back(source);
}

std::vector<SizeSource> SizeSources::seenFrom(const Model& model, GraphId graph, std::size_t count) const {
    std::set<std::size_t> indexes;
    for (; graph; graph = outerGraph(model, graph))
        if (const auto local = m_byGraph.find(graph); local != m_byGraph.end())
            indexes.insert(local->second.begin(), std::ranges::lower_bound(local->second, count));
    return {std::from_range, indexes | std::views::transform([this](std::size_t index) { return m_all[index]; })};
}

SizeWriter::SizeWriter(Transaction& transaction, NodeId node, const SizeSources& sources, std::size_t sourceCount,
                       std::function<Formula(const Formula&)> newSize)
    : m_transaction(transaction),
      m_node(node),
      m_graph(GraphWriter::before(transaction, node)),
      m_sources(sources.seenFrom(transaction.model(), m_graph.graph(), sourceCount)),
      m_newSize(std::move(newSize)) {}

std::optional<std::int64_t> SizeWriter::number(const Formula& size) const {
    return m_newSize ? m_newSize(size).number() : size.number();
}

ValueId SizeWriter::read(const SizeSource& source) {
    return elementOf(m_graph, ops::Shape(m_graph).data(source.value).build(), source.axis);
}

ValueId SizeWriter::tryToCompute(const Formula& size) {
    if (const std::optional<std::int64_t> fixed = number(size))
        return m_graph.ints({*fixed}, "size");
    for (const SizeSource& seen : m_sources)
        if (seen.size.is(size))
            return read(seen);
    for (const SizeSource& seen : m_sources) {
        if (const std::optional<std::int64_t> offset = (size - seen.size).number())
            return ops::Add(m_graph).A(read(seen)).B(m_graph.ints({*offset}, "offset")).build();
        if (const std::int64_t divisor = divisorBetween(seen.size, size))
            return ops::Div(m_graph).A(read(seen)).B(m_graph.ints({divisor}, "divisor")).build();
    }
    // A product is read factor by factor. A factor is a size that was seen, or a part of one, as a Reshape splits it
    // off.
    constexpr std::int64_t largestDivisor = 64;
    for (const SizeSource& seen : m_sources) {
        if (!std::ranges::includes(size.symbols(), seen.size.symbols()))
            continue;
        for (std::int64_t divisor = 1; divisor <= largestDivisor; ++divisor) {
            const Formula factor = floorDiv(seen.size, divisor);
            const ValueId rest =
                !factor.number() && isMultipleOf(size, factor) ? tryToCompute(floorDiv(size, factor)) : ValueId{};
            if (rest)
                return ops::Mul(m_graph).A(tryToCompute(factor)).B(rest).build();
        }
    }
    return {};
}

ValueId SizeWriter::compute(const Formula& size) {
    if (const ValueId computed = tryToCompute(size))
        return computed;
    const Model& model = m_transaction.model();
    if (!m_newSize && outermostGraph(model, m_graph.graph()) == model.main())
        return ops::Shape(m_graph).data(inputOfSize(m_transaction, size)).build();
    fail("{} needs a size that no tensor before it has, so it can follow a number and not a name.",
         describe(model, m_node));
}

ValueId SizeWriter::list(const Formulas& sizes, ValueId old) {
    const std::optional<Dims> oldNumbers = constantInts(m_transaction.model(), old);
    Formulas known = sizes;
    for (std::size_t axis = 0; axis < known.size(); ++axis) {
        if (const std::optional<std::int64_t> fixed = number(known[axis]))
            known[axis] = *fixed;
        else if (!known[axis].isKnown() && oldNumbers)
            known[axis] = oldNumbers->at(axis);
    }
    if (const std::optional<Dims> numbers = numbersOf(known))
        return m_graph.ints(*numbers, "shape");
    std::vector<ValueId> parts;
    for (const auto& [axis, size] : std::views::enumerate(known))
        parts.push_back(size.isKnown() ? compute(size) : elementOf(m_graph, old, axis));
    return parts.size() == 1 ? parts.front() : ops::Concat(m_graph).inputs(parts).axis(0).build();
}

ValueId SizeWriter::scalar(const Formula& size, int type) {
    if (const std::optional<std::int64_t> fixed = number(size))
        return m_graph.scalar(type, static_cast<double>(*fixed), "size");
    const ValueId whole = ops::Gather(m_graph).data(compute(size)).indices(m_graph.scalar(dtype::int64, 0)).build();
    return type == dtype::int64 ? whole : ops::Cast(m_graph).input(whole).to(type).build();
}

ValueId SizeWriter::reshapeTarget(const Formulas& from, const Formulas& sizes, ValueId old) {
    Formulas target = sizes;
    std::vector<std::size_t> computed;
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (!target[axis].isKnown() || number(target[axis]))
            continue;
        if (axis < from.size() && from[axis].is(target[axis]))
            target[axis] = 0;
        else
            computed.push_back(axis);
    }
    // The one axis that may be left open goes to a size that no tensor has, if there is one. The copy spells out every
    // size, since inference may write what is left over in another way.
    const auto isUnseen = [&](std::size_t axis) {
        return std::ranges::none_of(m_sources, [&](const SizeSource& seen) { return seen.size.is(target[axis]); });
    };
    const auto isOpen = [](const Formula& size) { return !size.isKnown() || size.is(-1); };
    const bool isInFunction = outermostGraph(m_transaction.model(), m_graph.graph()) != m_transaction.model().main();
    if (!computed.empty() && std::ranges::none_of(target, isOpen) && (m_newSize || isInFunction)) {
        const auto unseen = std::ranges::find_if(computed, isUnseen);
        target[unseen != computed.end() ? *unseen : computed.front()] = -1;
    }
    return list(target, old);
}

void SizeWriter::changeNode(const std::function<void(onnx::NodeProto&)>& change) {
    graft::changeNode(m_transaction, m_node, change);
}

void SizeWriter::becomes(const std::string& opType, std::vector<ValueId> inputs) {
    changeNode([&opType](onnx::NodeProto& proto) {
        proto.set_op_type(opType);
        proto.clear_attribute();
    });
    Node changed = node();
    changed.inputs = std::move(inputs);
    changed.outputs.resize(1);
    m_transaction.put(m_node, std::move(changed));
}

void SizeWriter::becomesTranspose(ValueId input, const Dims& order) {
    becomes("Transpose", {input});
    changeNode([&order](onnx::NodeProto& proto) { putAttribute(proto, onnx::MakeAttribute("perm", order)); });
}

void SizeWriter::giveShapeInCopy(const Formulas& sizes) {
    if (m_newSize)
        return;
    // The output must still depend on the data.
    const ValueId element = ops::ReduceMax(m_graph).data(node().input(0)).keepdims(0).build();
    becomes("Expand", {element, list(sizes)});
}

void SizeWriter::setList(const std::string& attribute, std::size_t slot, const Formulas& sizes) {
    const Model& model = m_transaction.model();
    const Shared<OpDef> op = findOp(model, node());
    if (!op || !op->attribute(attribute)) {
        // The lists of a Slice may be of int32, and must all be of one type.
        const std::optional<Tensor> old = smallConstant(model, node().input(slot));
        const ValueId sizeList = list(sizes, node().input(slot));
        const std::optional<Tensor> fixed = smallConstant(model, sizeList);
        std::size_t clamped = 0;
        if (!old || old->type != dtype::int32)
            setInput(slot, sizeList);
        else if (fixed)
            setInput(slot, m_graph.constant(castTensor(*fixed, dtype::int32, clamped), attribute));
        else
            setInput(slot, ops::Cast(m_graph).input(sizeList).to(dtype::int32).build());
        dropUnusedConstants(m_transaction, {&sizeList, 1});
        return;
    }
    Dims numbers;
    for (const Formula& size : sizes) {
        const std::optional<std::int64_t> fixed = number(size);
        if (!fixed)
            fail("At this opset its {} cannot be computed. \"set-opset 13\" first allows that.", attribute);
        numbers.push_back(*fixed);
    }
    changeNode([&](onnx::NodeProto& proto) { putAttribute(proto, onnx::MakeAttribute(attribute, numbers)); });
}

} // namespace graft
