#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/rewrite/sizes/resizing.h"
#include "core/samples/generated_inputs.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace graft {
namespace {

using Dimension = onnx::TensorShapeProto::Dimension;

void resize(Invocation& call, const Resizing& resizing) {
    const Model before = call.model;
    const std::optional<Obstacle> obstacle = resizeInputs(call, resizing);
    if (!obstacle)
        return;
    const Model& model = before.has(obstacle->node) ? before : call.model;
    const GraphId graph = model.node(obstacle->node).graph;
    const std::string text =
        formatted("{}{} cannot take the new size. {}", describe(model, obstacle->node),
                  graph == call.model.main() ? "" : " in " + graphPath(model, graph), obstacle->cause);
    if (!call.has("--force"))
        fail("{} --force sets the size all the same.", text);
    call.report.notes.push_back(text);
}

Dimension parseDimension(const std::string& text) {
    const onnx::TensorShapeProto shape = parseShape(text);
    if (shape.dim_size() != 1)
        fail("\"{}\" is neither a size nor a name.", text);
    return shape.dim(0);
}

void assign(Dimension& dim, const Dimension& size) {
    dim.clear_value();
    dim.MergeFrom(size);
}

onnx::TensorShapeProto declaredShape(const Model& model, ValueId input) {
    return model.value(input).declared ? model.value(input).declared->type().tensor_type().shape()
                                       : onnx::TensorShapeProto();
}

void setShape(Invocation& call) {
    const ValueId id = call.input(call.arguments[0]);
    if (!call.model.value(id).declared || !call.model.value(id).declared->type().has_tensor_type())
        fail("The input \"{}\" is not a tensor, so it has no shape.", call.arguments[0]);
    onnx::TensorShapeProto shape = parseShape(call.arguments[1]);
    const onnx::TensorShapeProto old = declaredShape(call.model, id);
    for (int axis = 0; axis < shape.dim_size() && shape.dim_size() == old.dim_size(); ++axis)
        if (old.dim(axis).has_denotation())
            shape.mutable_dim(axis)->set_denotation(old.dim(axis).denotation());
    resize(call, {.shapes = {{id, share(std::move(shape))}}, .mayAwait = true});
}

void setDims(Invocation& call) {
    const DimValues sizes = parseDimValues(call.model, call.arguments);
    InputShapes shapes;
    InputTypes types(call.model);
    for (const ValueId input : requiredInputs(call.model)) {
        const onnx::TypeProto sized = types.of(input, sizes);
        const onnx::TypeProto named = types.of(input);
        onnx::TensorShapeProto shape = declaredShape(call.model, input);
        bool changed = false;
        for (int axis = 0; axis < shape.dim_size(); ++axis) {
            if (const Dimension& dim = shapeOf(&sized)->dim(axis);
                dim.dim_param() != shapeOf(&named)->dim(axis).dim_param()) {
                assign(*shape.mutable_dim(axis), dim);
                changed = true;
            }
        }
        if (changed)
            shapes.emplace_back(input, share(std::move(shape)));
    }
    resize(call, {shapes});
    if (const std::vector<Symbol> left = inputSymbols(call.model); !left.empty())
        call.note("Still dynamic: {}.", joined(left, ", ", [](const Symbol& symbol) { return symbol.name; }));
}

bool isDynamic(const Dimension& dim) {
    return !dim.has_dim_value() || dim.dim_value() < 0;
}

/// The axis of an input that holds the batch, which is `batch` in the first input.
std::optional<int> batchAxis(const onnx::TensorShapeProto& shape, const Dimension& batch) {
    const auto& dims = shape.dim();
    const auto isNamedSo = [&batch](const Dimension& dim) {
        return !batch.dim_param().empty() && dim.dim_param() == batch.dim_param();
    };
    auto found = std::ranges::find_if(dims, isNamedSo);
    if (found != dims.end())
        return static_cast<int>(found - dims.begin());
    if (isDynamic(batch) && !batch.dim_param().empty())
        return isDynamic(dims[0]) ? std::optional(0) : std::nullopt;
    if (isDynamic(batch))
        found = std::ranges::find_if(dims, isDynamic);
    else if (dims[0].dim_value() == batch.dim_value())
        found = dims.begin();
    // The state of a recurrent layer: layers, batch, features.
    else if (dims.size() == 3 && dims[1].dim_value() == batch.dim_value())
        found = dims.begin() + 1;
    return found == dims.end() ? std::nullopt : std::optional(static_cast<int>(found - dims.begin()));
}

/// An input that carries state from run to run may have its batch on any axis that has the old size. For each such
/// input this finds the axis with which the most nodes take the new size, one input at a time.
void findOtherBatchAxes(const Invocation& call, Resizing& resizing, const Dimension& oldBatch, const Dimension& size) {
    constexpr int maxTries = 24;
    std::optional<std::size_t> best = nodesTakingShapes(call, resizing);
    int tries = 0;
    for (bool hasImproved = true; best && std::exchange(hasImproved, false);) {
        for (const ValueId input : requiredInputs(call.model) | std::views::drop(1)) {
            const onnx::TensorShapeProto declared = declaredShape(call.model, input);
            for (int axis = 0; best && axis < declared.dim_size() && tries < maxTries; ++axis) {
                if (declared.dim(axis).dim_value() != oldBatch.dim_value())
                    continue;
                onnx::TensorShapeProto shape = declared;
                assign(*shape.mutable_dim(axis), size);
                Resizing other = resizing;
                std::erase_if(other.shapes, [input](const auto& entry) { return entry.first == input; });
                other.shapes.emplace_back(input, share(std::move(shape)));
                ++tries;
                const std::optional<std::size_t> reached = nodesTakingShapes(call, other);
                if (reached && *reached <= *best)
                    continue;
                resizing = std::move(other);
                best = reached;
                hasImproved = true;
            }
        }
    }
}

void setBatch(Invocation& call) {
    const Dimension size = parseDimension(call.arguments[0]);
    if (size.has_dim_value() && size.dim_value() == 0)
        fail("A batch has 1 or more.");
    const int chosenAxis = call.has("--axis") ? parseNumber<int>(call.option("--axis")).value_or(-1) : 0;
    std::vector<ValueId> inputs = call.has("--input") ? std::vector<ValueId>() : requiredInputs(call.model);
    for (const std::string& name : call.list("--input"))
        inputs.push_back(call.input(name));
    std::optional<Dimension> batch;
    InputShapes shapes;
    for (const ValueId input : inputs) {
        onnx::TensorShapeProto shape = declaredShape(call.model, input);
        if (chosenAxis < 0 || chosenAxis >= shape.dim_size())
            continue;
        batch = batch.value_or(shape.dim(chosenAxis));
        if (const std::optional<int> axis =
                call.has("--axis") || call.has("--input") ? chosenAxis : batchAxis(shape, *batch)) {
            assign(*shape.mutable_dim(*axis), size);
            shapes.emplace_back(input, share(std::move(shape)));
        }
    }
    if (shapes.empty())
        fail("No input declares an axis {} to hold the batch.", call.has("--axis") ? call.option("--axis") : "0");
    Resizing resizing{.shapes = shapes, .isBatch = true, .mayAwait = call.has("--input")};
    if (batch && batch->dim_value() > 0 && inputs.size() > 1 && !call.has("--axis") && !call.has("--input"))
        findOtherBatchAxes(call, resizing, *batch, size);
    const std::set<ValueId> batched(std::from_range, resizing.shapes | std::views::keys);
    for (const ValueId input : inputs)
        if (!batched.contains(input) && declaredShape(call.model, input).dim_size() > chosenAxis)
            call.note("The input \"{}\" seems to have no batch axis, and stays as it is.",
                      call.model.value(input).name);
    resize(call, resizing);
}

Words declaredShape(const EditContext& context) {
    if (!context.subject)
        return {};
    const Shared<onnx::ValueInfoProto>& declared = context.model.value(context.subject).declared;
    const onnx::TensorShapeProto* shape = declared ? shapeOf(&declared->type()) : nullptr;
    return shape ? Words{shapeLiteral(*shape)} : Words();
}

Words sizesThatFit(const EditContext& context) {
    const DimValues sizes = fittingSizes(context.model, context.shapes, context.triedSizes, 0);
    Words assignments;
    for (const Symbol& symbol : inputSymbols(context.model))
        assignments.push_back(formatted("{}={}", symbol.name, sizes.at(symbol.name)));
    return assignments;
}

} // namespace

std::vector<Command> sizeCommands() {
    const CommandOption force{"--force", {}, "even if a node cannot take the size"};
    return {
        {.name = "set-batch",
         .parameters = {takes::word("N|NAME").labelled("Size or name")},
         .summary = "Set the batch of the inputs to a size or a name, and mend the constants that hard-code it.",
         .example = "set-batch batch",
         .options = {{"--input", takes::input().many(), "only this input"},
                     {"--axis", takes::integer("N"), "the axis that holds it, if not the first"},
                     force},
         .effect = setBatch,
         .menu = "Model/Set the batch",
         .outputs = Outputs::KeptForEachSample,
         .isSlow = true,
         .ignoresGraphInView = true},
        {.name = "set-dim",
         .parameters = {takes::word("NAME=N").many().labelled("Sizes").proposing(sizesThatFit)},
         .summary = "Fix named sizes, on every input that has them.",
         .example = "set-dim batch=1 sequence=128",
         .options = {force},
         .effect = setDims,
         .menu = "Model/Fix named sizes",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .ignoresGraphInView = true},
        {.name = "set-shape",
         .parameters = {takes::input(), takes::shape().proposing(declaredShape)},
         .summary = "Set the shape of an input to sizes, names or ?, and mend the constants that hard-code it.",
         .example = "set-shape image batch,3,640,640",
         .options = {force},
         .effect = setShape,
         .menu = "Inputs and outputs/Set an input's shape",
         .outputs = Outputs::KeptWhereInputsFit,
         .isSlow = true},
    };
}

} // namespace graft
