// Commands that tidy a whole model, or with --in one graph, and change nothing that it computes.

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/infer/fact.h"
#include "core/model/naming.h"
#include "core/rewrite/simplify/simplify.h"
#include "core/samples/own_scaling.h"

#include "core/rewrite/functions.h"

#include <unordered_map>

namespace graft {
namespace {

void sort(Invocation& call) {
    for (const GraphId graph : call.graphs())
        sortGraph(call.transaction, graph);
}

void dropDead(Invocation& call) {
    const std::size_t before = call.model.nodeCount();
    dropDeadNodes(call.transaction, call.graphs());
    call.note("Removed {}.", counted(before - call.model.nodeCount(), "node"));
}

void dropUnused(Invocation& call) {
    call.note("Removed {}.", counted(dropUnusedWeights(call.transaction, call.graphs()), "weight"));
    if (const std::size_t functions =
            call.graph ? 0 : dropUnusedFunctions(call.transaction, call.model.root().functions.toVector()))
        call.note("Removed {}.", counted(functions, "function"));
}

void makeNamesUnique(Invocation& call) {
    for (const GraphId graph : call.graphs()) {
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

/// It avoids changeNode, which marks a node as edited, so that a save would rewrite the types declared after it.
void stripNotes(Invocation& call) {
    std::size_t changed = 0;
    for (const GraphId graph : call.graphs()) {
        for (const NodeId id : call.model.nodes(graph) | std::ranges::to<std::vector>()) {
            Node node = call.model.node(id);
            // Without this note, a picture might be scaled twice.
            const bool keepsText = node.proto->doc_string().empty() || node.proto->doc_string() == preprocessingNote;
            if (keepsText && node.proto->metadata_props().empty())
                continue;
            onnx::NodeProto proto = *node.proto;
            if (proto.doc_string() != preprocessingNote)
                proto.clear_doc_string();
            proto.clear_metadata_props();
            node.proto = share(std::move(proto));
            call.transaction.put(id, std::move(node));
            ++changed;
        }
    }
    call.note("Stripped the notes of {}.", counted(changed, "node"));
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
        {.name = "sort",
         .summary = "Put every node after those that feed it.",
         .example = "sort",
         .effect = sort,
         .menu = "Passes/Sort nodes"},
        {.name = "drop-dead",
         .summary = "Remove the nodes that no output depends on, with their weights.",
         .example = "drop-dead",
         .effect = dropDead,
         .menu = "Passes/Drop dead nodes",
         .outputs = Outputs::Kept,
         .isSlow = true},
        {.name = "drop-unused",
         .summary = "Remove the weights and functions that nothing uses.",
         .example = "drop-unused",
         .effect = dropUnused,
         .menu = "Passes/Drop unused weights and functions",
         .outputs = Outputs::Kept,
         .isSlow = true},
        {.name = "unique-names",
         .summary = "Number the nodes that share a name.",
         .example = "unique-names",
         .effect = makeNamesUnique,
         .menu = "Passes/Make node names unique"},
        {.name = "strip-notes",
         .summary = "Clear the doc_string and metadata_props of every node, but for the note of preprocess.",
         .example = "strip-notes",
         .effect = stripNotes,
         .menu = "Passes/Strip the notes of nodes",
         .outputs = Outputs::Kept,
         .isSlow = true},
        {.name = "refresh-types",
         .summary = "Replace declared types and shapes that are wrong by the inferred ones.",
         .example = "refresh-types",
         .effect = refreshTypes,
         .menu = "Passes/Refresh declared types"},
    };
}

} // namespace graft
