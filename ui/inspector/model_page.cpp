#include "core/base/text.h"
#include "core/model/naming.h"
#include "ui/inspector/page.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Text that a one-line field would change is shown but not edited.
void addProperty(Page& page, const QString& label, const std::string& command, const std::string& key,
                 const std::string& text) {
    Workspace& workspace = page.workspace();
    auto* field = new Field(label, toDisplayText(text), [&workspace, command, key](const std::string& typed) {
        return workspace.commands().perform(workspace.model().main(), command, {key, typed}).has_value();
    });
    field->setReadOnly(toDisplayText(text).toStdString() != text);
    field->setToolTip(asHtml(QString::fromStdString(text).left(2000)));
    page.addRow(label, field);
}

void addOpsets(Page& page, const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& opsets) {
    page.addSection("Opsets");
    for (const onnx::OperatorSetIdProto& opset : opsets)
        page.addText(opset.domain().empty() ? "ai.onnx" : toDisplayText(opset.domain()),
                     QString::number(opset.version()));
}

void describeInnerGraph(Page& page, GraphId id) {
    const Model& model = page.workspace().model();
    const Graph& graph = model.graph(id);
    page.addTitle(graph.function ? "Function" : "Body",
                  toDisplayText(graph.function ? graph.function->name() : graph.proto->name()));
    page.addText("Path", toDisplayText(graphPath(model, id)));
    page.addText("Nodes", QString::number(model.nodes(id).size()));
    if (!model.nodes(id).empty())
        addCosts(page, model.nodes(id) | std::ranges::to<std::vector>());
    if (!graph.function)
        return;
    page.addWide(plainLabel("An edit here changes every call. The shapes are those that all calls agree on.", "dim"));
    addOpsets(page, graph.function->opset_import());
}

} // namespace

void describeModel(Page& page) {
    Workspace& workspace = page.workspace();
    if (workspace.graph() != workspace.model().main()) {
        describeInnerGraph(page, workspace.graph());
        return;
    }
    const onnx::ModelProto& proto = *workspace.model().root().proto;
    page.addTitle("Model", QString("IR version %1").arg(proto.ir_version()));
    QLabel* size = plainLabel({}, "dim");
    page.addWide(size);
    page.keepUpdated([&workspace, size] {
        const Summary& summary = workspace.document().summary();
        std::string files;
        if (summary.dataFiles.size() == 1)
            files = " in " + summary.dataFiles.front();
        else if (!summary.dataFiles.empty())
            files = " in " + counted(summary.dataFiles.size(), "data file");
        size->setText(
            !workspace.document().hasAnalysis()
                ? "Counting…"
                : toDisplayText(formatted("{}, {} parameters, {} of weights{}", counted(summary.nodes, "node"),
                                          roundedCount(summary.parameters), byteSize(summary.weightBytes), files)));
    });
    page.addProblems([](const Problem& problem) { return !problem.node && !problem.value; });
    addRequirements(page, [&workspace] { return workspace.document().analysis().requirements; });
    addCosts(page, {});
    page.addSection("Properties");
    addProperty(page, "Producer", "set-property", "producer_name", proto.producer_name());
    addProperty(page, "Producer version", "set-property", "producer_version", proto.producer_version());
    addProperty(page, "Domain", "set-property", "domain", proto.domain());
    addProperty(page, "Model version", "set-property", "model_version", std::to_string(proto.model_version()));
    addProperty(page, "Description", "set-property", "doc_string", proto.doc_string());
    addOpsets(page, proto.opset_import());
    page.addSection("Metadata");
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props() | std::views::take(200))
        addProperty(page, toDisplayText(entry.key()), "set-metadata", entry.key(), entry.value());
    auto* adder = new Field("New metadata", {}, [&workspace](const std::string& text) {
        const std::size_t equals = text.find('=');
        return equals != std::string::npos &&
               workspace.commands().perform(
                   workspace.model().main(), "set-metadata",
                   {std::string(trimmed(text.substr(0, equals))), std::string(trimmed(text.substr(equals + 1)))});
    });
    adder->setPlaceholderText("Add an entry: key = value");
    page.addWide(adder);
}

} // namespace graft
