// Ops that work along an axis must leave the batch alone, or one sample's result would depend on another.

#include "core/base/text.h"
#include "core/infer/fact.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/rewiring.h"
#include <onnx_builders.h>

namespace graft {
namespace {

constexpr std::string_view picksFixedPlaces = "It picks fixed places of the batch, so it would pass over samples.";
constexpr std::string_view mixesSamples = "It works along the axis that holds the batch, so it would mix the samples.";

Dims axesFrom(std::int64_t first, std::int64_t rank) {
    return {std::from_range,
            std::views::iota(std::clamp<std::int64_t>(first < 0 ? first + rank : first, 0, rank), rank)};
}

/// The axes of its first input along which the node combines or picks elements.
Dims workingAxes(const SizeTrace& trace, const Node& node, std::int64_t rank) {
    const bool isOldSoftmax = node.isOneOf("Softmax LogSoftmax Hardmax") && opsetOf(trace.model(), node.graph, "") < 13;
    if (node.opType().starts_with("Reduce"))
        return reducedAxes(trace, node).value_or(Dims());
    if (isOldSoftmax || node.isOneOf("LayerNormalization RMSNormalization"))
        return axesFrom(node.intAttribute("axis", isOldSoftmax ? 1 : -1), rank);
    if (node.isOneOf("Softmax LogSoftmax Hardmax TopK LpNormalization MatMul"))
        return {node.intAttribute("axis", -1)};
    if (node.isOneOf("ArgMax ArgMin Concat Split GatherElements"))
        return {node.intAttribute("axis", 0)};
    if (node.is("CumSum"))
        return listOf(trace, node, "", 1).value_or(Dims());
    if (node.isOneOf("Conv ConvTranspose MaxPool AveragePool GlobalAveragePool GlobalMaxPool InstanceNormalization"))
        return axesFrom(2, rank);
    if (node.isOneOf("LSTM GRU RNN"))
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

// PyTorch writes an assignment to a slice as a ScatterND with the index of every element, those of the batch too. With
// the batch as the last axis, the indices need not name it.
void followScatter(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas data = trace.dimsOf(node.input(0));
    const Formulas updates = trace.dimsOf(node.input(2));
    const Dims indices = numbersOf(trace.dimsOf(node.input(1))).value_or(Dims());
    const auto isBatch = [&trace](const Formula& size) { return trace.hasFreeBatch(size) && trace.oldSize(size) == 1; };
    const std::int64_t axis = std::ranges::find_if(data, isBatch) - data.begin();
    if (indices.empty() || axis >= indices.back() || trace.dependsOnData(node.input(1)))
        return;
    const std::int64_t axisOfUpdates = std::ranges::find_if(updates, isBatch) - updates.begin();
    const bool updatesHaveBatch = axisOfUpdates < std::ssize(updates);
    if (indices.back() == 1 || (!updatesHaveBatch && trace.hasProbe(node.input(2)))) {
        trace.block({id, std::string(picksFixedPlaces)});
        return;
    }
    Dims columns = axesFrom(0, indices.back());
    std::erase(columns, axis);
    Dims batchLast = axesFrom(0, std::ssize(data));
    std::erase(batchLast, axis);
    batchLast.push_back(axis);
    Dims back = axesFrom(0, std::ssize(data) - 1);
    back.insert(back.begin() + axis, std::ssize(data) - 1);
    Dims swapped = axesFrom(0, std::ssize(updates) + 1);
    std::swap(swapped[axisOfUpdates], swapped.back());
    Formulas widened = updates;
    widened.emplace_back(1);

    trace.applyFix(id, [=, batch = data[axis]](SizeWriter& writer) {
        GraphWriter& graph = writer.graph();
        ValueId changes = ops::Reshape(graph).data(node.input(2)).shape(writer.reshapeTarget(updates, widened)).build();
        changes = updatesHaveBatch ? ops::Transpose(graph).data(changes).perm(swapped).build()
                                   : ops::Expand(graph).input(changes).shape(writer.list({batch})).build();
        const ValueId target = ops::Transpose(graph).data(node.input(0)).perm(batchLast).build();
        const ValueId places = ops::Gather(graph).data(node.input(1)).indices(graph.ints(columns)).axis(-1).build();
        onnx::NodeProto scatter = *node.proto;
        scatter.clear_name();
        const NodeId inner = graph.add(std::move(scatter), {target, places, changes}, {{}});
        writer.becomesTranspose(graph.transaction().model().node(inner).outputs.front(), back);
    });
}

void giveSamplesRows(SizeTrace& trace, NodeId id, const Node& node) {
    static const auto readingRows =
        splitList("FeatureVectorizer ArrayFeatureExtractor LinearClassifier LinearRegressor SVMClassifier SVMRegressor "
                  "TreeEnsembleClassifier TreeEnsembleRegressor",
                  ' ');
    const std::size_t count = node.opType() == "FeatureVectorizer" ? node.inputs.size() : 1;
    for (std::size_t slot = 0; slot < count; ++slot) {
        const Formulas dims = trace.dimsOf(node.input(slot));
        if (dims.size() != 1 || !trace.hasFreeBatch(dims.front()))
            continue;
        if (node.opType() == "Normalizer")
            trace.block({id, std::string(mixesSamples)});
        if (std::ranges::contains(readingRows, node.opType()))
            trace.applyFix(id, [slot, features = trace.oldSize(dims.front())](SizeWriter& writer) {
                GraphWriter& graph = writer.graph();
                constexpr int opsetOfItsTime = 7;
                if (opsetOf(graph.transaction().model(), graph.graph(), "") == 0)
                    importDomain(graph.transaction(), graph.graph(), "", opsetOfItsTime);
                const ValueId vector = writer.node().input(slot);
                writer.setInput(slot,
                                ops::Reshape(graph).data(vector).shape(graph.ints({-1, features}, "shape")).build());
            });
    }
}

void keepSamplesApart(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas dims = trace.dimsOf(node.input(0));
    if (picksFixedSamples(trace, node, dims))
        trace.block({id, std::string(picksFixedPlaces)});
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
        trace.applyFix(id, [others](SizeWriter& writer) { writer.setList("axes", 1, formulasOf(others)); });
    else
        trace.block({id, std::string(mixesSamples)});
}

} // namespace graft
