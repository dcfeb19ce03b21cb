// Ops that work along an axis must leave the batch alone, or one sample's result would depend on another.

#include "core/infer/fact.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/sizes/size_rules.h"

namespace graft {
namespace {

Dims axesFrom(std::int64_t first, std::int64_t rank) {
    return {std::from_range,
            std::views::iota(std::clamp<std::int64_t>(first < 0 ? first + rank : first, 0, rank), rank)};
}

/// The axes of its first input along which the node combines or picks elements.
Dims workingAxes(const SizeTrace& trace, const Node& node, std::int64_t rank) {
    const auto isAnyOf = [&node](std::string_view ops) {
        return std::ranges::contains(splitList(ops, ' '), node.opType());
    };
    const bool isOldSoftmax = isAnyOf("Softmax LogSoftmax Hardmax") && opsetOf(trace.model(), node.graph, "") < 13;
    if (node.opType().starts_with("Reduce"))
        return reducedAxes(trace, node).value_or(Dims());
    if (isOldSoftmax || isAnyOf("LayerNormalization RMSNormalization"))
        return axesFrom(node.intAttribute("axis", isOldSoftmax ? 1 : -1), rank);
    if (isAnyOf("Softmax LogSoftmax Hardmax TopK LpNormalization MatMul"))
        return {node.intAttribute("axis", -1)};
    if (isAnyOf("ArgMax ArgMin Concat Split GatherElements"))
        return {node.intAttribute("axis", 0)};
    if (node.is("CumSum"))
        return listOf(trace, node, "", 1).value_or(Dims());
    if (isAnyOf("Conv ConvTranspose MaxPool AveragePool GlobalAveragePool GlobalMaxPool InstanceNormalization"))
        return axesFrom(2, rank);
    if (isAnyOf("LSTM GRU RNN"))
        return {node.intAttribute("layout", 0)};
    return {};
}

/// Whether its indices are fixed, and so pick among the samples that there were.
bool picksFixedSamples(const SizeTrace& trace, const Node& node, const Formulas& dims) {
    if (!node.is("Gather") && !node.is("GatherND") && !node.is("ScatterND"))
        return false;
    const std::optional<std::size_t> axis = axisIndex(node.intAttribute("axis", 0), dims.size());
    const ValueId indices = node.input(1);
    const auto hasBatch = [&trace](const Formula& size) { return trace.hasBatch(size); };
    return axis && hasBatch(dims[*axis]) && !trace.dependsOnData(indices) && shapeOf(trace.shapes().type(indices)) &&
           numbersOf(trace.dimsOf(indices)) && std::ranges::none_of(trace.elementsIn(indices), hasBatch);
}

bool hasOtherOrder(const Merge& one, const Merge& other, const SizeTrace& trace) {
    const auto elementsBeforeBatch = [&trace](const Merge& merge) {
        return productOf({merge.factors.begin(), std::ranges::find_if(merge.factors, [&trace](const Formula& size) {
                              return trace.hasBatch(size);
                          })});
    };
    return one.size.is(other.size) && trace.hasBatch(one.size) &&
           !elementsBeforeBatch(one).is(elementsBeforeBatch(other));
}

} // namespace

void keepSamplesApart(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas dims = trace.dimsOf(node.input(0));
    if (picksFixedSamples(trace, node, dims))
        trace.block({id, "It picks fixed places of the batch, so it would pass over samples."});
    for (const Merge& one : trace.mergesOf(node.input(0)))
        for (const Merge& other : trace.mergesOf(node.input(1)))
            if (hasOtherOrder(one, other, trace))
                trace.block({id, "Its inputs hold the samples in different orders, so it would mix them."});
    if (!trace.dependsOnData(node.input(0)))
        return;

    const Dims axes = workingAxes(trace, node, std::ssize(dims));
    Dims others;
    Formula crossed;
    for (const std::int64_t axis : axes) {
        const std::optional<std::size_t> index = axisIndex(axis, dims.size());
        if (index && trace.hasFreeBatch(dims[*index]))
            crossed = dims[*index];
        else
            others.push_back(axis);
    }
    if (!crossed.isKnown() || (node.is("Concat") && node.inputs.size() == 1))
        return;
    // A reduction that keeps its axes did nothing along a batch of one, and can leave it out.
    if (node.opType().starts_with("Reduce") && node.intAttribute("keepdims", 1) != 0 && trace.oldSize(crossed) == 1 &&
        !others.empty())
        trace.mend(id, [others](SizeWriter& writer) { writer.setList("axes", 1, formulasOf(others)); });
    else
        trace.block({id, "It works along the axis that holds the batch, so it would mix the samples."});
}

} // namespace graft
