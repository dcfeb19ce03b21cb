#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/ops/op_def_builder.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

void connect(Invocation& call) {
    const NodeId id = call.node(call.arguments[1]);
    call.transaction.setInput(id, call.inputSlot(id, call.arguments[2]),
                              call.value(call.arguments[0], call.model.node(id).graph));
}

void closeGap(Invocation& call, NodeId id, std::size_t slot) {
    Node node = call.model.node(id);
    const Shared<OpDef> op = findOp(call.model, node);
    if (slot >= node.inputs.size() || (op && op->input(slot) && op->input(slot)->arity != OpParameter::Arity::Variadic))
        fail("The input {} of {} is not one of a list, so later ones cannot move up.", call.arguments[1],
             describe(call.model, id));
    node.inputs.erase(node.inputs.begin() + static_cast<std::ptrdiff_t>(slot));
    node.edited = true;
    call.transaction.put(id, std::move(node));
}

void disconnect(Invocation& call) {
    const NodeId id = call.node(call.arguments[0]);
    const std::size_t slot = call.inputSlot(id, call.arguments[1]);
    if (call.has("--close-gap")) {
        closeGap(call, id, slot);
        return;
    }
    if (!call.model.node(id).input(slot))
        fail("The input {} of {} is not connected.", call.arguments[1], describe(call.model, id));
    call.transaction.setInput(id, slot, {});
    Node node = call.model.node(id);
    // Some ops count their optional slots: a Loop has two, however empty.
    const Shared<OpDef> op = findOp(call.model, node);
    while (node.inputs.size() > (op ? op->minInputs : 0) && !node.inputs.back())
        node.inputs.pop_back();
    call.transaction.put(id, std::move(node));
}

void reconnect(Invocation& call) {
    const ValueId old = call.value(call.arguments[0]);
    const GraphId graph = call.graph ? call.graph : call.model.value(old).graph;
    const ValueId source = call.value(call.arguments[1], graph);
    if (old == source)
        return;
    if (!call.has("--output-only")) {
        for (const Use& use : std::vector(std::from_range, call.model.uses(old)))
            // The maker of the new value may itself be among the users.
            if (ancestorIn(call.model, use.node, graph) && use.node != call.model.producer(source))
                call.transaction.setInput(use.node, use.slot, source);
    }
    if (call.model.value(old).graph != graph || !std::ranges::contains(call.model.returnedBy(old), graph)) {
        if (call.has("--output-only"))
            fail("\"{}\" is not an output that {} makes.", call.model.value(old).name, graphPath(call.model, graph));
        return;
    }
    if (call.model.isDefined(old))
        detachOutput(call.transaction, old);
    feedOutput(call.transaction, old, source);
}

/// What the op's signature and the node's other inputs say about the element type of a slot.
int expectedType(const Invocation& call, const Node& node, const OpDef* op, std::size_t slot) {
    const OpParameter* parameter = op ? op->input(slot) : nullptr;
    if (parameter && parameter->types.size() == 1)
        if (const ElementType* only = findElementType(withoutTensor(parameter->types.front())))
            return only->number;
    for (std::size_t other = 0; parameter && other < node.inputs.size(); ++other) {
        const OpParameter* sibling = op->input(other);
        if (other == slot || !sibling || sibling->typeVariable.empty() ||
            sibling->typeVariable != parameter->typeVariable)
            continue;
        if (const int type = elementTypeOf(call.shapes().type(node.inputs[other])); type != dtype::undefined)
            return type;
    }
    return node.input(slot) ? elementTypeOf(call.shapes().type(node.input(slot))) : dtype::undefined;
}

Tensor constantFor(const Invocation& call, const Node& node, std::size_t slot, const std::string& text) {
    const Shared<OpDef> op = findOp(call.model, node);
    Tensor tensor = parseTensor(text, expectedType(call, node, op.get(), slot));
    if (text.contains('['))
        return tensor;
    // With no brackets the text says nothing of the rank.
    static const auto vectors = splitList("axes starts ends steps shape K split repeats sizes scales pads", ' ');
    const auto old = node.input(slot) ? constantTensor(call.model, node.input(slot)) : std::nullopt;
    if (old && elementCount(dimsOf(*old)) == tensor.count())
        tensor.dims = dimsOf(*old);
    else if (tensor.dims.empty() && std::ranges::contains(vectors, inputLabel(op.get(), slot)))
        tensor.dims = {1};
    return tensor;
}

void setConstant(Invocation& call) {
    const NodeId id = call.node(call.arguments[0]);
    const std::size_t slot = call.inputSlot(id, call.arguments[1]);
    const Node node = call.model.node(id);
    Tensor tensor;
    try {
        tensor = constantFor(call, node, slot, call.arguments[2]);
    } catch (const Error& error) {
        fail("Cannot set {} of {}. {}", call.arguments[1], describe(call.model, id), error.what());
    }
    // Other users of the old constant keep it. If there are none, the new one takes its name.
    std::string stem = formatted("{}_{}", node.name().empty() ? node.opType() : node.name(),
                                 inputLabel(findOp(call.model, node).get(), slot));
    if (const ValueId old = node.input(slot)) {
        const std::string oldName = call.model.value(old).name;
        call.transaction.setInput(id, slot, {});
        dropUnusedConstants(call.transaction, {&old, 1});
        if (!call.model.has(old))
            stem = oldName;
    }
    call.transaction.setInput(id, slot, addConstant(call.transaction, node.graph, stem, tensor));
}

} // namespace

std::vector<Command> wireCommands() {
    return {
        {.name = "connect",
         .parameters = {takes::value(), takes::node(), takes::word("SLOT")},
         .summary = "Feed a value to an input of a node. SLOT is the input's name, or its number from 0.",
         .example = "connect stem_out add1 B",
         .effect = connect},
        {.name = "disconnect",
         .parameters = {takes::node(), takes::word("SLOT")},
         .summary = "Leave an input of a node empty. Later inputs keep their places.",
         .example = "disconnect conv1 B",
         .options = {{"--close-gap", {}, "in a list of inputs, as of Concat: move the later ones up"}},
         .effect = disconnect},
        {.name = "reconnect",
         .parameters = {takes::value("OLD"), takes::value("SOURCE")},
         .summary = "Give all users of one value another. An output of the graph keeps its name.",
         .example = "reconnect relu_out gelu_out",
         .options = {{"--output-only", {}, "only the graph's output, and no node"}},
         .effect = reconnect},
        {.name = "set-const",
         .parameters = {takes::node(), takes::word("SLOT"), takes::word("CONTENT").labelled("Value")},
         .summary = "Feed a constant to an input of a node: 0.5, 1,-1 or 'int64[2,2] 1,2,3,4'.",
         .example = "set-const Clip max 6",
         .effect = setConstant},
    };
}

} // namespace graft
