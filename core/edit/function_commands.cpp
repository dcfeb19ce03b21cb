#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/call_expansion.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/rewrite/functions.h"
#include "core/surgery/rewiring.h"
#include "core/surgery/splicing.h"

namespace graft {
namespace {

std::vector<NodeId> callsIn(const Model& model, GraphId graph) {
    std::vector<NodeId> calls;
    for (const GraphId inner : graphsWithin(model, graph))
        for (const NodeId id : model.nodes(inner))
            if (calledFunction(model, model.node(id)))
                calls.push_back(id);
    return calls;
}

/// Returns how many it inlined. A call may be gone by its turn, with the body that held it.
std::size_t inlineEach(Invocation& call, std::span<const NodeId> calls) {
    std::size_t count = 0;
    for (const NodeId id : calls) {
        call.progress.check();
        if (!call.model.has(id))
            continue;
        inlineCall(call.transaction, id);
        ++count;
    }
    return count;
}

std::size_t inlineAtEveryDepth(Invocation& call) {
    const Model& model = call.model;
    const GraphId graph = call.graphOrMain();
    if (const GraphId recursive = expansionOf(model, model.nodes(graph)).recursive)
        fail("{} calls itself, so inlining it would never end.", graphPath(model, recursive));
    requireBoundedCalls(model, model.nodes(graph));
    std::size_t count = 0;
    while (const std::size_t inlined = inlineEach(call, callsIn(model, graph)))
        count += inlined;
    return count;
}

void inlineCalls(Invocation& call) {
    const Model& model = call.model;
    const bool takesAll = call.arguments.empty();
    std::vector<NodeId> calls = takesAll ? callsIn(model, call.graphOrMain()) : std::vector<NodeId>();
    for (const std::string& reference : call.arguments)
        calls.push_back(call.node(reference));
    const std::vector<GraphId> functions =
        takesAll && !call.graph ? model.root().functions.toVector() : functionsCalledBy(model, calls);
    const std::size_t count = takesAll ? inlineAtEveryDepth(call) : inlineEach(call, calls);
    const std::size_t dropped = dropUnusedFunctions(call.transaction, functions);
    call.note("Inlined {}, and removed {}.", counted(count, "call"), counted(dropped, "function"));
}

} // namespace

std::vector<Command> functionCommands() {
    return {
        {.name = "inline",
         .parameters = {takes::node().many().optional()},
         .summary = "Replace calls of local functions, by default all, by what the functions hold.",
         .example = "inline",
         .effect = inlineCalls,
         .menu = "Functions/Inline",
         .outputs = Outputs::Kept,
         .isSlow = true,
         .suitsNode = callsLocalFunction},
    };
}

} // namespace graft
