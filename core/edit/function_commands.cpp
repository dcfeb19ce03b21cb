#include "core/edit/command.h"
#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/rewrite/functions.h"
#include "core/rewrite/rewiring.h"
#include "core/rewrite/splicing.h"

namespace graft {
namespace {

std::vector<NodeId> callsIn(const Model& model, GraphId graph) {
    std::vector<NodeId> calls;
    for (const GraphId inner : model.graphs())
        for (const NodeId id : isWithin(model, inner, graph) ? model.nodes(inner) : std::span<const NodeId>())
            if (calledFunction(model, model.node(id)))
                calls.push_back(id);
    return calls;
}

void inlineCalls(Invocation& call) {
    const Model& model = call.model;
    std::vector<NodeId> calls = call.arguments.empty() ? callsIn(model, call.graphOrMain()) : std::vector<NodeId>();
    for (const std::string& reference : call.arguments)
        calls.push_back(call.node(reference));
    const std::vector<GraphId> functions = functionsCalledBy(model, calls);
    for (const GraphId id : call.arguments.empty() ? functions : std::vector<GraphId>())
        if (std::ranges::contains(functionsCalledBy(model, model.nodes(id)), id))
            fail("{} calls itself, so inlining it would never end.", graphPath(model, id));
    std::size_t count = 0;
    for (; !calls.empty();
         calls = call.arguments.empty() ? callsIn(model, call.graphOrMain()) : std::vector<NodeId>()) {
        for (const NodeId id : calls) {
            call.progress.check();
            count += model.has(id) ? 1 : 0;
            if (model.has(id))
                inlineCall(call.transaction, id);
        }
    }
    const std::size_t dropped = dropUnusedFunctions(
        call.transaction, call.arguments.empty() && !call.graph ? model.root().functions : functions);
    call.note("Inlined {}, and removed {}.", counted(count, "call"), counted(dropped, "function"));
}

} // namespace

std::vector<Command> functionCommands() {
    return {{"inline",
             {"[NODE...]"},
             "Replace calls of local functions, by default all, by what the functions hold.",
             "inline",
             {},
             inlineCalls,
             "Functions/Inline",
             Outputs::Kept,
             true}};
}

} // namespace graft
