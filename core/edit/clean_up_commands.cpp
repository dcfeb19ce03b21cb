// Commands that tidy a whole model, or with --in one graph, and change nothing that it computes.

#include "core/edit/command.h"
#include "core/edit/rewiring.h"
#include "core/infer/fact.h"
#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"

#include <unordered_set>

namespace graft {
namespace {

std::vector<GraphId> graphsOf(const Invocation& call) {
    return call.graph ? std::vector{call.graph} : call.model.graphs();
}

void sort(Invocation& call) {
    for (const GraphId graph : graphsOf(call)) {
        if (call.model.graph(graph).sorted)
            continue;
        const TopologicalOrder order = topologicalOrder(call.model, graph);
        if (!order.cyclic.empty())
            fail("The nodes cannot be sorted while {} lies on a cycle.", describe(call.model, order.cyclic.front()));
        call.transaction.reorder(graph, order.nodes);
    }
}

void dropDead(Invocation& call) {
    const Model& model = call.model;
    const std::size_t before = model.nodeCount();
    std::vector<NodeId> pending;
    for (const GraphId graph : graphsOf(call))
        pending.append_range(model.nodes(graph));
    std::vector<ValueId> released;
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!model.has(id) || std::ranges::any_of(model.node(id).outputs,
                                                  [&model](ValueId output) { return output && model.isUsed(output); }))
            continue;
        if (const Shared<OpDef> op = findOp(model, model.node(id)); op && op->mayHaveEffect())
            continue;
        for (const ValueId value : dependencies(model, id)) {
            released.push_back(value);
            if (model.producer(value))
                pending.push_back(model.producer(value));
        }
        call.transaction.erase(id);
    }
    dropUnusedConstants(call.transaction, released);
    call.report.notes.push_back(formatted("Removed {}.", counted(before - model.nodeCount(), "node")));
}

void dropUnused(Invocation& call) {
    std::vector<ValueId> unused;
    for (const GraphId graph : graphsOf(call))
        for (const ValueId weight : call.model.graph(graph).initializers)
            // The inputs of a body are matched by position.
            if (!call.model.isUsed(weight) && (graph == call.model.main() || !call.model.isInput(weight)))
                unused.push_back(weight);
    for (const ValueId weight : unused)
        call.transaction.erase(weight);
    call.report.notes.push_back(formatted("Removed {}.", counted(unused.size(), "weight")));
}

void makeNamesUnique(Invocation& call) {
    for (const GraphId graph : graphsOf(call)) {
        std::unordered_map<std::string, int> seen;
        for (const NodeId id : call.model.nodes(graph) | std::ranges::to<std::vector>()) {
            Node node = call.model.node(id);
            const int earlier = seen[node.name()]++;
            if (node.name().empty() || earlier == 0)
                continue;
            onnx::NodeProto proto = *node.proto;
            proto.set_name(unusedNodeName(call.model, formatted("{}_{}", node.name(), earlier)));
            node.proto = share(std::move(proto));
            call.transaction.put(id, std::move(node));
        }
    }
}

/// A save rewrites what is declared of edited values and of all that follows them.
void refreshTypes(Invocation& call) {
    const Shapes& shapes = call.shapes();
    for (const ValueId id : call.model.values()) {
        Value value = call.model.value(id);
        if (!value.declared || value.edited || !shapes.type(id) ||
            !conflict(value.declared->type(), *shapes.type(id)) || (call.graph && value.graph != call.graph))
            continue;
        value.edited = true;
        call.transaction.put(id, std::move(value));
    }
}

} // namespace

std::vector<Command> cleanUpCommands() {
    return {
        {"sort", {}, "Put every node after those that feed it.", "sort", {}, sort},
        {"drop-dead", {}, "Remove the nodes that no output depends on, with their weights.", "drop-dead", {}, dropDead},
        {"drop-unused", {}, "Remove the weights that nothing uses.", "drop-unused", {}, dropUnused},
        {"unique-names", {}, "Number the nodes that share a name.", "unique-names", {}, makeNamesUnique},
        {"refresh-types",
         {},
         "Replace declared types and shapes that are wrong by the inferred ones.",
         "refresh-types",
         {},
         refreshTypes},
    };
}

} // namespace graft
