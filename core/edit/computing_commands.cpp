// The commands that compute new values from those that the model has.

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/edit/invocation.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/computing/expression_writer.h"
#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>
#include <onnx_builders.h>

namespace graft {
namespace {

/// A value that the nodes which are added can read.
ValueId visibleValue(const Invocation& call, std::string_view reference) {
    const ValueId id = call.value(reference, call.graphOrMain());
    requireInScope(call.model, id, call.graphOrMain());
    return id;
}

/// Gives a value that the writer made its name, and notes its type.
ValueId nameResult(Invocation& call, TensorWriter& writer, ValueId id, const std::string& name) {
    if (!std::ranges::contains(writer.added(), call.model.producer(id)))
        id = writer.add("Identity", {id});
    Value value = call.model.value(id);
    if (name.empty())
        fail("The new value needs a name.");
    if (!valuesInReach(call.model, value.graph, name).empty())
        fail("There is already a value named \"{}\".", name);
    value.name = name;
    call.transaction.put(id, std::move(value));
    call.note("\"{}\" is {}.", name, typeText(writer.shapes().type(id)));
    call.report.added = writer.added();
    return id;
}

void addResultAsOutput(Invocation& call, TensorWriter& writer, ValueId id, const std::string& name) {
    appendOutput(call.transaction, nameResult(call, writer, id, name));
}

void compute(Invocation& call) {
    const std::string& name = call.arguments[0];
    TensorWriter writer(call, call.graphOrMain(), name);
    ExpressionWriter expressions(writer, [&call](std::string_view reference) { return visibleValue(call, reference); });
    const ValueId computed = expressions.tensor(parseExpression(call.arguments[1], Grammar::Tensors));
    const ValueId result = nameResult(call, writer, computed, name);
    if (call.has("--output"))
        appendOutput(call.transaction, result);
}

ValueId softmaxOf(TensorWriter& writer, ValueId scores) {
    writer.axisOf(scores, -1);
    return writer.checked(ops::Softmax(writer.graph()).input(writer.asFloat({scores})).axis(-1).build());
}

void appendSoftmax(Invocation& call) {
    const ValueId scores = visibleValue(call, call.arguments[0]);
    TensorWriter writer(call, call.graphOrMain(), "softmax");
    addResultAsOutput(call, writer, softmaxOf(writer, scores), unusedValueName(call.model, "probabilities"));
}

void appendTopK(Invocation& call) {
    ValueId scores = visibleValue(call, call.arguments[0]);
    const int count = call.integer(1);
    TensorWriter writer(call, call.graphOrMain(), "top");
    const std::int64_t axis = writer.axisOf(scores, -1);
    const std::int64_t size = writer.dimsOf(scores).back().number().value_or(count);
    if (count > size)
        fail("\"{}\" has only {} scores along its last axis.", call.arguments[0], size);
    if (call.has("--softmax"))
        scores = softmaxOf(writer, scores);

    GraphWriter& graph = writer.graph();
    const std::vector<ValueId> top =
        ops::TopK(graph).X(scores).K(graph.ints({count}, "k")).axis(axis).build(std::vector<ValueId>(2));
    addResultAsOutput(call, writer, writer.checked(top[0]), unusedValueName(call.model, "top_scores"));
    addResultAsOutput(call, writer, top[1], unusedValueName(call.model, "top_indices"));
}

double numberOption(const Invocation& call, std::string_view name, double otherwise) {
    return parseNumber<double>(call.option(name)).value_or(otherwise);
}

/// The scores as [batch, classes, boxes], which is how NonMaxSuppression takes them.
ValueId scoresByClass(Invocation& call, TensorWriter& writer, ValueId scores, const Formula& boxCount) {
    const Formulas dims = writer.dimsOf(scores);
    if (dims.size() == 2)
        return writer.add("Unsqueeze", {scores, writer.graph().ints({1}, "axes")});
    if (dims.size() != 3)
        fail("The scores are {}, and must have 2 or 3 axes.", shapeText(writer.shapes().type(scores)));
    const std::string layout = lowerCase(call.option("--classes"));
    if (layout.empty() && dims[1].is(boxCount) == dims[2].is(boxCount))
        fail("It cannot be told which axis of the scores, {}, holds the classes. Give --classes first or --classes "
             "last.",
             shapeText(writer.shapes().type(scores)));
    const bool areClassesLast = layout.empty() ? dims[1].is(boxCount) : layout == "last";
    if (!areClassesLast)
        return scores;
    return writer.checked(ops::Transpose(writer.graph()).data(scores).perm({0, 2, 1}).build());
}

void appendNms(Invocation& call) {
    constexpr double defaultOverlap = 0.45;
    constexpr double defaultMinScore = 0.25;
    constexpr double defaultMostBoxes = 100;
    const double overlap = numberOption(call, "--iou", defaultOverlap);
    if (std::isnan(overlap) || overlap < 0 || overlap > 1)
        fail("--iou must lie between 0 and 1.");
    const ValueId givenBoxes = visibleValue(call, call.arguments[0]);
    TensorWriter writer(call, call.graphOrMain(), "nms");
    GraphWriter& graph = writer.graph();

    const Formulas boxDims = writer.dimsOf(givenBoxes);
    if (boxDims.size() != 3 || boxDims[2].number().value_or(4) != 4)
        fail("The boxes are {}, and must be batch×boxes×4.", shapeText(writer.shapes().type(givenBoxes)));
    const ValueId boxes = writer.converted({givenBoxes}, dtype::float32);
    const ValueId givenScores = writer.converted({visibleValue(call, call.arguments[1])}, dtype::float32);
    const ValueId scores = scoresByClass(call, writer, givenScores, boxDims[1]);
    const Formula scoreCount = writer.dimsOf(scores)[2];
    if (scoreCount.number() && boxDims[1].number() && !scoreCount.is(boxDims[1]))
        fail("There are {} boxes, and scores for {}.", boxDims[1].text(), scoreCount.text());

    const auto most = static_cast<std::int64_t>(numberOption(call, "--most", defaultMostBoxes));
    // Each row of the result names a sample, a class and a box.
    const ValueId kept = ops::NonMaxSuppression(graph)
                             .boxes(boxes)
                             .scores(scores)
                             .max_output_boxes_per_class(graph.ints({most}, "most"))
                             .iou_threshold(graph.scalar(dtype::float32, overlap, "iou"))
                             .score_threshold(graph.scalar(
                                 dtype::float32, numberOption(call, "--min-score", defaultMinScore), "min_score"))
                             .center_point_box(lowerCase(call.arguments[2]) == "centers" ? 1 : 0)
                             .build();
    const auto columns = [&](ValueId places) { return ops::Gather(graph).data(kept).indices(places).axis(1).build(); };
    const auto addOutput = [&](ValueId id, const std::string& name) {
        addResultAsOutput(call, writer, writer.checked(id), unusedValueName(call.model, name));
    };
    addOutput(ops::GatherND(graph).data(boxes).indices(columns(graph.ints({0, 2}, "columns"))).build(),
              "detected_boxes");
    addOutput(ops::GatherND(graph).data(scores).indices(kept).build(), "detected_scores");
    addOutput(columns(graph.scalar(dtype::int64, 1, "column")), "detected_classes");
    addOutput(columns(graph.scalar(dtype::int64, 0, "column")), "detected_samples");
}

Words unusedResultName(const EditContext& context) {
    return {unusedValueName(context.model, "result")};
}

/// The output of the selected node, as an expression names it.
Words selectedValueInExpression(const EditContext& context) {
    const ValueId id = context.nodes.size() == 1 ? context.model.node(context.nodes.front()).output(0) : ValueId{};
    if (!id)
        return {};
    const std::string reference = valueReference(context.model, id);
    return {isSizeName(reference) ? reference : formatted("\"{}\"", reference)};
}

} // namespace

std::vector<Command> computingCommands() {
    return {
        {.name = "compute",
         .parameters = {takes::word("NAME").proposing(unusedResultName),
                        takes::expression().proposing(selectedValueInExpression)},
         .summary = "Add the nodes of an expression over values, written as for NumPy, and name its result.",
         .example = "compute pooled 'normalize(sum(h * mask[..., None], 1) / sum(mask, 1))' --output",
         .options = {{"--output", {}, "make the result an output"}},
         .effect = compute,
         .menu = "Model/Compute a value",
         .key = "="},
        {.name = "append-softmax",
         .parameters = {takes::value("SCORES")},
         .summary = "Add the output \"probabilities\": the softmax of the scores along their last axis.",
         .example = "append-softmax logits",
         .effect = appendSoftmax,
         .menu = "Inputs and outputs/Append a softmax"},
        {.name = "append-top-k",
         .parameters = {takes::value("SCORES"), takes::integer("K", 1).labelled("How many")},
         .summary = "Add the outputs \"top_scores\" and \"top_indices\": the K largest scores along the last axis.",
         .example = "append-top-k logits 5 --softmax",
         .options = {{"--softmax", {}, "turn the scores into probabilities first"}},
         .effect = appendTopK,
         .menu = "Inputs and outputs/Append the top scores"},
        {.name = "append-nms",
         .parameters = {takes::value("BOXES"), takes::value("SCORES"), takes::choice("FORM", {"corners", "centers"})},
         .summary =
             "Add outputs with the boxes that non-maximum suppression keeps. A box is two corners, or a center with "
             "its width and height.",
         .example = "append-nms boxes scores corners --min-score 0.5",
         .options = {{"--iou", takes::number("X").labelled("Overlap"),
                      "drop a box that overlaps a better one by more; 0.45 by default"},
                     {"--min-score", takes::number("X"), "drop a box with a lower score; 0.25 by default"},
                     {"--most", takes::integer("N", 1), "boxes for each class and sample; 100 by default"},
                     {"--classes", takes::choice("AXIS", {"first", "last"}),
                      "where the classes lie in the scores, if their shape does not tell"}},
         .effect = appendNms,
         .menu = "Inputs and outputs/Append non-maximum suppression"},
    };
}

} // namespace graft
