#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/renaming.h"
#include "core/surgery/rewiring.h"

#include <QRegularExpression>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Through names that are free, since one thing may be getting the name that another has now.
template <class Key>
void renameTogether(Invocation& call, const std::vector<std::pair<Key, std::string>>& names,
                    void (*rename)(Transaction&, Key, const std::string&)) {
    for (const auto& [id, name] : names)
        rename(call.transaction, id, formatted("{}{}", opaqueMark, id.index));
    for (const auto& [id, name] : names)
        rename(call.transaction, id, name);
}

void renameAll(Invocation& call) {
    const Model& model = call.model;
    const QRegularExpression pattern(QString::fromStdString(call.arguments[0]));
    if (!pattern.isValid())
        fail("\"{}\" is not a regular expression: {}.", call.arguments[0], pattern.errorString().toStdString());
    Suggestions nearest(call.arguments[0]);
    const auto consider = [&](auto& names, auto id, const std::string& name) {
        nearest.consider(name);
        QString text = QString::fromStdString(name);
        if (!name.empty() && text.contains(pattern))
            names.emplace_back(id, text.replace(pattern, QString::fromStdString(call.arguments[1])).toStdString());
    };
    std::vector<std::pair<NodeId, std::string>> nodes;
    std::vector<std::pair<ValueId, std::string>> values;
    std::string_view subject = "node";
    if (call.has("--nodes")) {
        for (const GraphId graph : call.graphs())
            for (const NodeId id : model.nodes(graph))
                consider(nodes, id, model.node(id).name());
    } else {
        subject = call.has("--values") ? "value" : "input or output";
        for (const ValueId id : model.values()) {
            const bool isPort = (model.isInput(id) && !model.value(id).isWeight()) ||
                                std::ranges::contains(model.returnedBy(id), call.graphOrMain());
            if ((model.value(id).graph == call.graphOrMain() && isPort) ||
                (call.has("--values") && (!call.graph || model.value(id).graph == call.graph)))
                consider(values, id, model.value(id).name);
        }
    }
    if (nodes.empty() && values.empty())
        fail("No {} matches \"{}\".{}", subject, call.arguments[0], nearest.sentence());
    renameTogether(call, nodes, renameNode);
    renameTogether(call, values, renameValue);
    call.note("Renamed {}.", call.has("--nodes") ? counted(nodes.size(), "node") : counted(values.size(), "value"));
}

/// Adding or removing an output of a body or function changes what its node gives, so that takes `--in`.
GraphId outputGraph(const Invocation& call, ValueId id) {
    const GraphId graph = call.model.value(id).graph;
    if (!call.graph && graph != call.model.main())
        fail("\"{}\" lies inside {}, so it cannot be an output of the model. For an output of that graph, add --in.",
             call.model.value(id).name, graphPath(call.model, graph));
    return call.graph ? call.graph : graph;
}

void narrowCalls(Transaction& transaction, GraphId function, std::size_t slot) {
    const Model& model = transaction.model();
    for (const NodeId id : nodesReturning(model, function)) {
        Node node = model.node(id);
        if (slot >= node.outputs.size())
            continue;
        if (model.isUsed(node.outputs[slot]))
            fail("That output is in use: {} gives it as \"{}\".", describe(model, id),
                 model.value(node.outputs[slot]).name);
        node.outputs.erase(node.outputs.begin() + static_cast<std::ptrdiff_t>(slot));
        transaction.put(id, std::move(node));
    }
}

void addOutput(Invocation& call) {
    for (const std::string& reference : call.arguments) {
        const ValueId id = call.value(reference);
        const GraphId graph = outputGraph(call, id);
        if (call.model.value(id).graph != graph)
            fail("\"{}\" comes from outside {}. Pass it through an Identity first.", reference,
                 graphPath(call.model, graph));
        if (!call.model.isDefined(id))
            fail("\"{}\" cannot be an output, because nothing makes it.", reference);
        if (std::ranges::contains(call.model.returnedBy(id), graph)) {
            call.report.notes.push_back(formatted("\"{}\" is an output already.", reference));
            continue;
        }
        appendOutput(call.transaction, id);
    }
}

void removeOutput(Invocation& call) {
    for (const std::string& reference : call.arguments) {
        const ValueId id = call.value(reference);
        const GraphId graph = outputGraph(call, id);
        Graph record = call.model.graph(graph);
        if (!record.outputs.contains(id))
            fail("\"{}\" is not an output of {}.", reference, graphPath(call.model, graph));
        while (const std::optional<std::size_t> slot = record.outputs.positionOf(id)) {
            if (record.function)
                narrowCalls(call.transaction, graph, *slot);
            record.outputs.eraseAt(*slot);
        }
        call.transaction.put(graph, std::move(record));
    }
}

} // namespace

std::vector<Command> valueCommands() {
    return {
        {.name = "rename",
         .parameters = {takes::value("OLD"), takes::word("NEW")},
         .summary = "Rename a value, everywhere.",
         .example = "rename input.1 image",
         .effect =
             [](Invocation& call) { renameValue(call.transaction, call.value(call.arguments[0]), call.arguments[1]); }},
        {.name = "rename-all",
         .parameters = {takes::word("PATTERN"), takes::word("REPLACEMENT")},
         .summary = "Rename the inputs and outputs that a regular expression matches. \\1 stands for its first group.",
         .example = R"(rename-all '^past_key_values\.(\d+)' 'past.\1')",
         .options = {{"--values", {}, "all values, and not only inputs and outputs"}, {"--nodes", {}, "nodes instead"}},
         .effect = renameAll,
         .menu = "Inputs and outputs/Rename by pattern"},
        {.name = "add-output",
         .parameters = {takes::value().many()},
         .summary = "Make values outputs of the model.",
         .example = "add-output pooled",
         .effect = addOutput,
         .menu = "Inputs and outputs/Add outputs"},
        {.name = "remove-output",
         .parameters = {takes::output().many()},
         .summary = "Stop values being outputs. Their nodes stay.",
         .example = "remove-output pooled",
         .effect = removeOutput,
         .menu = "Inputs and outputs/Remove outputs"},
    };
}

} // namespace graft
