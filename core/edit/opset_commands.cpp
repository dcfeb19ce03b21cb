#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/topology.h"
#include "core/rewrite/opset/expansion.h"
#include "core/rewrite/opset/versions.h"

namespace graft {
namespace {

void expand(Invocation& call) {
    std::vector<NodeId> nodes;
    for (const std::string& reference : call.arguments)
        nodes.push_back(call.node(reference));
    if (nodes.empty() && !call.has("--op"))
        fail("Name the nodes to expand, or their op with --op.");
    const Words ops = call.list("--op");
    for (const GraphId graph : call.graphs())
        for (const NodeId id : call.model.nodes(graph))
            if (call.model.node(id).domain().empty() &&
                std::ranges::contains(ops, lowerCase(call.model.node(id).opType()), lowerCase))
                nodes.push_back(id);
    if (nodes.empty())
        fail("The model has no node of {}.", joined(ops, " or "));
    for (const NodeId id : nodes)
        if (call.model.has(id))
            expandOp(call.transaction, id, call.shapes());
    call.note("Expanded {}.", counted(nodes.size(), "node"));
}

Words currentOpset(const EditContext& context) {
    return {std::to_string(opsetOf(context.model, context.model.main(), ""))};
}

Words currentIrVersion(const EditContext& context) {
    return {std::to_string(context.model.root().proto->ir_version())};
}

} // namespace

std::vector<Command> opsetCommands() {
    return {
        {.name = "expand",
         .parameters = {takes::node().many().optional()},
         .summary = "Replace standard ops by ONNX's definitions of them, for a runtime that lacks them.",
         .example = "expand --op Gelu",
         .options = {{"--op", takes::op().many(), "every node of this op"}},
         .effect = expand,
         .menu = "Functions/Expand into its definition",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .suitsNode = hasDefinition},
        {.name = "set-opset",
         .parameters = {takes::integer("N", 1).labelled("Number").proposing(currentOpset)},
         .summary = "Convert the model to another opset, up or down. Ops that it lacks are expanded.",
         .example = "set-opset 17",
         .options = {{"--domain", takes::word("DOMAIN"), "another of ONNX's domains, such as ai.onnx.ml"}},
         .effect =
             [](Invocation& call) {
                 setOpset(call, std::string(canonicalDomain(call.option("--domain"))), call.integer(0));
             },
         .menu = "Model/Change the opset",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .ignoresGraphInView = true},
        {.name = "set-ir-version",
         .parameters = {takes::integer("N", 1).labelled("Number").proposing(currentIrVersion)},
         .summary = "Set the version of the file format, unless the model uses what that lacks.",
         .example = "set-ir-version 8",
         .effect = [](Invocation& call) { setIrVersion(call, call.integer(0)); },
         .menu = "Model/Change the IR version",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .ignoresGraphInView = true},
    };
}

} // namespace graft
