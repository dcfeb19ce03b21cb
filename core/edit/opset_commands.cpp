#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/rewrite/opset/expansion.h"
#include "core/rewrite/opset/versions.h"

namespace graft {
namespace {

int versionOf(const Invocation& call) {
    const std::optional<int> version = parseNumber<int>(call.arguments[0]);
    if (!version)
        fail("\"{}\" is not a version number.", call.arguments[0]);
    return *version;
}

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

} // namespace

std::vector<Command> opsetCommands() {
    return {
        {"expand",
         {"[NODE...]"},
         "Replace standard ops by ONNX's definitions of them, for a runtime that lacks them.",
         "expand --op Gelu",
         {{"--op", "OP...", "every node of this op"}},
         expand,
         "Functions/Expand into its definition",
         Outputs::Kept,
         true},
        {"set-opset",
         {"N"},
         "Convert the model to another opset, up or down. Ops that it lacks are expanded.",
         "set-opset 17",
         {{"--domain", "DOMAIN", "another of ONNX's domains, such as ai.onnx.ml"}},
         [](Invocation& call) {
             setOpset(call, std::string(canonicalDomain(call.option("--domain"))), versionOf(call));
         },
         "Model/Change the opset",
         Outputs::Kept,
         true},
        {"set-ir-version",
         {"N"},
         "Set the version of the file format, unless the model uses what that lacks.",
         "set-ir-version 8",
         {},
         [](Invocation& call) { setIrVersion(call, versionOf(call)); },
         "Model/Change the IR version",
         Outputs::Kept,
         true},
    };
}

} // namespace graft
