// Commands on what a model takes and gives.

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/infer/fact.h"
#include "core/io/datum_files.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/rewrite/ports.h"
#include "core/samples/given_data.h"
#include "core/samples/own_scaling.h"
#include "core/surgery/constants.h"
#include "core/surgery/regions.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {
namespace {

void addInput(Invocation& call) {
    const Model& model = call.model;
    const GraphId graph = call.graphOrMain();
    const std::string& name = call.arguments[0];
    if (const NodeId owner = model.graph(graph).owner; owner && model.node(owner).is("If"))
        fail("A branch of an If has no inputs. It reads the values around it.");
    const ValueId id = findVisible(model, graph, name);
    if (name.empty() || (id ? model.isDefined(id) || model.value(id).graph != graph
                            : graph == model.main() && model.hasValueNamed(name)))
        fail("An input needs a name that no value has, and \"{}\" will not do.", name);
    onnx::ValueInfoProto info;
    *info.mutable_type() = parseType(call.arguments[1]);
    if (graph == model.main() && info.type().has_tensor_type() && !shapeOf(&info.type()))
        fail("An input needs a shape too, as in {0}[batch,3], or {0}[] for a scalar.", call.arguments[1]);
    makeInput(call.transaction, id ? id : call.transaction.add({.graph = graph, .name = name}), std::move(info));
}

/// The nodes that call a function, whose slots follow its ports.
std::vector<NodeId> callsOf(const Model& model, GraphId graph) {
    return model.graph(graph).function ? nodesReturning(model, graph) : std::vector<NodeId>();
}

void removeInput(Invocation& call) {
    const Model& model = call.model;
    for (const std::string& reference : call.arguments) {
        const ValueId id = call.value(reference);
        Graph graph = model.graph(call.graphOrMain());
        const std::optional<std::size_t> slot = graph.inputs.positionOf(id);
        if (!slot)
            fail("\"{}\" is not an input of {}.", reference, graphPath(model, call.graphOrMain()));
        if (model.value(id).isWeight() && model.root().proto->ir_version() < 4)
            fail("Before IR version 4 the weight \"{}\" must be an input. weights-out-of-inputs raises that.",
                 reference);
        if (model.isUsed(id) && !model.value(id).isWeight())
            call.note("\"{}\" is still in use, and is left dangling.", reference);
        graph.inputs.eraseAt(*slot);
        call.transaction.put(call.graphOrMain(), std::move(graph));
        for (const NodeId caller : callsOf(model, call.graphOrMain())) {
            Node node = model.node(caller);
            if (*slot < node.inputs.size())
                node.inputs.erase(node.inputs.begin() + static_cast<std::ptrdiff_t>(*slot));
            call.transaction.put(caller, std::move(node));
        }
    }
}

template <IdList<Port> Graph::* Ports, std::vector<ValueId> Node::* Slots>
void reorder(Invocation& call) {
    const Model& model = call.model;
    const GraphId id = call.graphOrMain();
    Graph graph = model.graph(id);
    if (graph.owner)
        fail("The order of a body's inputs and outputs is set by its op.");
    const IdList<Port> old = std::exchange(graph.*Ports, {});
    std::vector<std::size_t> order;
    std::vector<bool> isNamed(old.size());
    for (const std::string& reference : call.arguments) {
        const std::optional<std::size_t> slot = old.positionOf(call.value(reference, id));
        if (!slot || isNamed[*slot])
            fail("\"{}\" is {}.", reference, slot ? "named twice" : "not among them");
        isNamed[*slot] = true;
        order.push_back(*slot);
    }
    for (std::size_t slot = 0; slot < old.size(); ++slot)
        if (!isNamed[slot])
            order.push_back(slot);
    if (std::ranges::is_sorted(order))
        return;
    for (const std::size_t slot : order)
        (graph.*Ports).push_back(old[slot]);
    call.transaction.put(id, std::move(graph));
    for (const NodeId caller : callsOf(model, id)) {
        Node node = model.node(caller);
        std::vector<ValueId> slots = node.*Slots;
        slots.resize(old.size());
        (node.*Slots).assign_range(order | std::views::transform([&slots](std::size_t slot) { return slots[slot]; }));
        call.transaction.put(caller, std::move(node));
    }
}

/// Puts what `write` makes of an input between it and all that reads it. The input keeps its name.
void putBehindInput(Invocation& call, ValueId id, const std::function<ValueId(GraphWriter&)>& write) {
    const Model& model = call.model;
    if (!model.returnedBy(id).empty())
        fail("\"{}\" is also returned as it is. Pass it through an Identity first.", model.value(id).name);
    const std::vector uses(std::from_range, model.uses(id));
    GraphWriter graph = GraphWriter::after(call.transaction, id);
    const ValueId result = write(graph);
    for (const Use& use : uses)
        call.transaction.setInput(use.node, use.slot, result);
    call.report.created = model.producer(result);
}

void retype(Invocation& call) {
    const Model& model = call.model;
    const ValueId id = call.value(call.arguments[0]);
    const int type = parseElementType(call.arguments[1]);
    const onnx::TypeProto* known = call.shapes().type(id);
    const int old = elementTypeOf(known);
    if (known && !known->has_tensor_type())
        fail("\"{}\" is {}, and not a tensor.", call.arguments[0], typeName(known));
    if (old == type)
        return;
    if (!model.isInput(id) && model.producer(id) && std::ranges::contains(model.returnedBy(id), call.graphOrMain())) {
        const ValueId inner = detachOutput(call.transaction, id);
        GraphWriter graph = GraphWriter::after(call.transaction, inner);
        ops::Cast(graph).input(inner).to(type).build(id);
        return;
    }
    declareInput(call.transaction, call.input(call.arguments[0]),
                 [type](onnx::TypeProto& declared) { declared.mutable_tensor_type()->set_elem_type(type); });
    if (!call.has("--no-cast") && old != dtype::undefined && model.isUsed(id))
        putBehindInput(call, id, [&](GraphWriter& graph) { return ops::Cast(graph).input(id).to(old).build(); });
}

Tensor readForInput(const std::string& file, const std::string& input, const onnx::TypeProto& type) {
    const Datum datum = readDatumFile(file, nullptr, input).datum;
    try {
        return conformedDatum(datum, type, isTableFile(file)).tensor;
    } catch (const Error& error) {
        const std::string mismatch = formatted("The input \"{}\" takes {}, and the value is {}. {}", input,
                                               typeText(&type), describe(datum), error.what());
        fail("{}", trimmed(mismatch));
    }
}

void freeze(Invocation& call) {
    const ValueId named = call.value(call.arguments[0]);
    const bool hasDefault =
        call.model.isInput(named) && call.model.value(named).isWeight() && call.model.root().proto->ir_version() >= 4;
    const ValueId id = hasDefault ? named : call.input(call.arguments[0]);
    const onnx::TypeProto type = inputType(call.model, id, {});
    if ((call.arguments.size() > 1) == call.has("--file"))
        fail("Give the value either as text or with --file.");
    Tensor tensor = call.has("--file") ? readForInput(call.option("--file"), call.arguments[0], type)
                                       : parseTensor(call.arguments[1], elementTypeOf(&type));
    // Text with no shape of its own takes the input's: one number fills it.
    if (const onnx::TensorShapeProto* shape = shapeOf(&type);
        shape && !call.has("--file") && !call.arguments[1].contains('[')) {
        Dims dims;
        for (const onnx::TensorShapeProto::Dimension& dim : shape->dim())
            dims.push_back(dim.has_dim_value() ? dim.dim_value() : -1);
        if (constexpr std::uint64_t most = 1 << 30;
            tensor.count() == 1 && elementCount(dims).value_or(UINT64_MAX) <= most)
            tensor = filledTensor(tensor, dims);
        else if (elementCount(dims) == tensor.count())
            tensor.dims = dims;
    }
    onnx::TensorProto data = storeTensor(call.transaction, tensor);
    if (conflict(tensorType(data), type))
        fail("The input \"{}\" takes {}, and the value is {}.", call.arguments[0], typeText(&type),
             describe({.tensor = tensor}));
    Graph main = call.model.graph(call.model.main());
    main.inputs.erase(id);
    call.transaction.put(call.model.main(), std::move(main));
    setConstantData(call.transaction, id, std::move(data));
}

void weightToInput(Invocation& call) {
    for (const std::string& reference : call.arguments) {
        const ValueId id = call.value(reference);
        if (!isConstant(call.model, id) || call.model.value(id).graph != call.model.main())
            fail("\"{}\" is neither a weight nor a Constant of the main graph.", reference);
        const NodeId constant = call.model.producer(id);
        makeInput(call.transaction, id, declarationOf(call.model, call.shapes(), id));
        if (constant)
            call.transaction.erase(constant);
    }
}

/// "0.5" or "1/255". NaN for anything else.
double parseFraction(std::string_view text) {
    const std::vector<std::string_view> parts = splitList(text, '/');
    if (parts.empty() || parts.size() > 2)
        return NAN;
    const double numerator = parseNumber<double>(parts[0]).value_or(NAN);
    return parts.size() == 1 ? numerator : numerator / parseNumber<double>(parts[1]).value_or(NAN);
}

/// `0.5`, or `1/255`.
std::vector<double> realsOf(const Invocation& call, std::string_view option) {
    std::vector<double> numbers;
    const std::string text = call.option(option);
    for (const std::string_view item : splitList(text)) {
        const double number = parseFraction(item);
        if (!std::isfinite(number) || (number == 0 && option == "--std"))
            fail("{} cannot be \"{}\".", option, item);
        numbers.push_back(number);
    }
    return numbers;
}

int likelyChannelAxis(const onnx::TensorShapeProto& shape, int first) {
    const int last = shape.dim_size() - 1;
    const auto likeness = [&shape](int axis) {
        const std::int64_t size = shape.dim(axis).dim_value();
        if (size == 3)
            return 2;
        return size >= 1 && size <= 4 ? 1 : 0;
    };
    return likeness(last) > likeness(first) ? last : first;
}

void preprocess(Invocation& call) {
    const ValueId id = call.input(call.arguments[0]);
    const onnx::TypeProto old =
        call.model.value(id).declared ? call.model.value(id).declared->type() : onnx::TypeProto();
    const int inner = elementTypeOf(&old);
    const int outer = call.has("--type") ? parseElementType(call.option("--type")) : inner;
    const int rank = shapeOf(&old) ? shapeOf(&old)->dim_size() : 0;
    if (elementType(inner).kind != ElementType::Kind::Float || rank == 0 ||
        (call.has("--nhwc") && rank != 3 && rank != 4))
        fail("The input \"{}\" is {}, and no {} of floats.", call.arguments[0], typeText(&old),
             call.has("--nhwc") ? "image" : "tensor");
    const auto& dims = shapeOf(&old)->dim();
    const int first = rank == 3 ? 0 : std::min(1, rank - 1);
    int channelAxis = first;
    if (call.has("--axis"))
        channelAxis = parseNumber<int>(call.option("--axis")).value_or(-1);
    else if (!call.has("--nhwc") || dims[rank - 1].dim_value() == 3)
        channelAxis = likelyChannelAxis(*shapeOf(&old), first);
    if (channelAxis < 0 || channelAxis >= rank)
        fail("--axis must be from 0 to {}.", rank - 1);
    if (call.has("--nhwc") && channelAxis != first)
        fail("The input \"{}\" is {}, so it has its channels last already.", call.arguments[0], typeText(&old));
    const std::int64_t channels = dims[channelAxis].dim_value();
    if (call.has("--swap-channels") && channels != 3)
        fail("The input \"{}\" is {}, and has not 3 channels to swap.", call.arguments[0], typeText(&old));

    const auto perChannel = [&](GraphWriter& graph, std::string_view option) {
        const std::vector<double> numbers = realsOf(call, option);
        if (numbers.empty() || (numbers.size() > 1 && channels > 0 && std::ssize(numbers) != channels))
            fail("{} has {}, and the input has {}.", option, counted(numbers.size(), "number"),
                 counted(static_cast<std::uint64_t>(channels), "channel"));
        if (numbers.size() > 1 && channels == 0 && !call.has("--axis") && !call.has("--nhwc"))
            fail("The input is {}, so there is no telling where its channels are. --axis says so.", typeText(&old));
        Dims shape(numbers.size() == 1 ? 0 : rank - channelAxis, 1);
        if (!shape.empty())
            shape.front() = std::ssize(numbers);
        return graph.constant(numbersTensor(inner, numbers, shape), option.substr(2));
    };
    putBehindInput(call, id, [&](GraphWriter& graph) {
        ValueId x = outer == inner ? id : ops::Cast(graph).input(id).to(inner).build();
        if (call.has("--nhwc"))
            x = ops::Transpose(graph).data(x).perm(rank == 4 ? Dims{0, 3, 1, 2} : Dims{2, 0, 1}).build();
        if (call.has("--swap-channels"))
            x = ops::Gather(graph).data(x).indices(graph.ints({2, 1, 0}, "channels")).axis(channelAxis).build();
        if (call.has("--scale"))
            x = ops::Mul(graph).A(x).B(perChannel(graph, "--scale")).build();
        if (call.has("--mean"))
            x = ops::Sub(graph).A(x).B(perChannel(graph, "--mean")).build();
        if (call.has("--std"))
            x = ops::Div(graph).A(x).B(perChannel(graph, "--std")).build();
        if (x == id)
            fail("Say what to do: --type, --nhwc, --swap-channels, --scale, --mean or --std.");
        for (ValueId added = x; added != id; added = call.model.node(call.model.producer(added)).input(0))
            changeNode(call.transaction, call.model.producer(added),
                       [](onnx::NodeProto& proto) { proto.set_doc_string(preprocessingNote); });
        return x;
    });
    declareInput(call.transaction, id, [&](onnx::TypeProto& type) {
        type.mutable_tensor_type()->set_elem_type(outer);
        auto& own = *type.mutable_tensor_type()->mutable_shape()->mutable_dim();
        if (call.has("--nhwc"))
            std::rotate(own.begin() + first, own.begin() + first + 1, own.end());
    });
}

Words inputsInOrder(const EditContext& context) {
    return candidatesFor(takes::input(), context.model, context.graph);
}

Words outputsInOrder(const EditContext& context) {
    return candidatesFor(takes::output(), context.model, context.graph);
}

} // namespace

std::vector<Command> portCommands() {
    return {
        {.name = "add-input",
         .parameters = {takes::word("NAME"), takes::word("TYPE[SHAPE]").labelled("Type and shape")},
         .summary = "Add an input. A dangling name becomes it.",
         .example = "add-input image 'float32[batch,3,224,224]'",
         .effect = addInput,
         .menu = "Inputs and outputs/Add an input",
         .outputs = Outputs::New},
        {.name = "remove-input",
         .parameters = {takes::input().many()},
         .summary = "Remove inputs. Their users are left dangling.",
         .example = "remove-input token_type_ids",
         .effect = removeInput,
         .menu = "Inputs and outputs/Remove inputs"},
        {.name = "reorder-inputs",
         .parameters = {takes::input().many().proposing(inputsInOrder)},
         .summary = "Put these inputs first, in this order.",
         .example = "reorder-inputs input_ids attention_mask",
         .effect = reorder<&Graph::inputs, &Node::inputs>,
         .menu = "Inputs and outputs/Reorder the inputs"},
        {.name = "reorder-outputs",
         .parameters = {takes::output().many().proposing(outputsInOrder)},
         .summary = "Put these outputs first, in this order.",
         .example = "reorder-outputs boxes scores",
         .effect = reorder<&Graph::outputs, &Node::outputs>,
         .menu = "Inputs and outputs/Reorder the outputs"},
        {.name = "retype",
         .parameters = {takes::value(), takes::elementType()},
         .summary = "Give an input or an output another element type, with a Cast to the old.",
         .example = "retype input_ids int32",
         .options = {{"--no-cast", {}, "of an input: let the new type flow into the graph"}},
         .effect = retype,
         .menu = "Inputs and outputs/Change an element type",
         .outputs = Outputs::New},
        {.name = "freeze",
         .parameters = {takes::input(), takes::word("CONTENT").optional().labelled("Value")},
         .summary = "Turn an input into a constant.",
         .example = "freeze sr 16000",
         .options = {{"--file", takes::file(), "a .npy or .pb file with the value"}},
         .effect = freeze,
         .menu = "Inputs and outputs/Freeze an input",
         .outputs = Outputs::Kept,
         .isSlow = true},
        {.name = "weight-to-input",
         .parameters = {takes::weight().many()},
         .summary = "Turn weights into inputs.",
         .example = "weight-to-input lora_a lora_b",
         .effect = weightToInput,
         .menu = "Inputs and outputs/Turn a weight into an input",
         .outputs = Outputs::Kept},
        {.name = "preprocess",
         .parameters = {takes::input()},
         .summary = "Put preprocessing in front of an input, which keeps its name: (x * scale - mean) / std.",
         .example =
             "preprocess image --type uint8 --nhwc --scale 1/255 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225",
         .options = {{"--type", takes::elementType(), "the element type that the caller gives"},
                     {"--nhwc", {.label = "NHWC"}, "the caller gives the channels last"},
                     {"--swap-channels", {}, "the caller gives BGR for RGB, or RGB for BGR"},
                     {"--scale", takes::word("FACTOR"), "a number or a fraction"},
                     {"--mean", takes::word("NUMBERS"), "one, or one for each channel"},
                     {"--std", takes::word("NUMBERS"), "the deviation, likewise"},
                     {"--axis", takes::integer("N"), "where the model has its channels, if that is not plain"}},
         .effect = preprocess,
         .menu = "Inputs and outputs/Add preprocessing",
         .outputs = Outputs::New},
    };
}

} // namespace graft
