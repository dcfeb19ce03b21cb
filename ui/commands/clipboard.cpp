#include "ui/commands/clipboard.h"

#include "core/base/text.h"
#include "core/document/clips.h"
#include "core/surgery/regions.h"
#include "ui/look/display_text.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>
#include <QRegularExpression>

namespace graft {
namespace {

/// The weights stay in their files until they are pasted.
class Clip : public QMimeData {
public:
    explicit Clip(Model part) : model(std::move(part)) { setText(QString::fromStdString(clipText(model))); }

    Model model;
};

} // namespace

bool copySelection(Workspace& workspace) {
    try {
        const std::vector<NodeId> nodes = workspace.selectedNodes();
        const Shapes shapes = workspace.document().editor().shapeWork().run();
        QGuiApplication::clipboard()->setMimeData(
            new Clip(toModel(workspace.model(), shapes, regionOf(workspace.model(), nodes))));
        Q_EMIT workspace.notice(toDisplayText(formatted("Copied {}.", counted(nodes.size(), "node"))), false);
        return true;
    } catch (const Error& error) {
        Q_EMIT workspace.notice(toDisplayText(error.what()), true);
        return false;
    }
}

void pasteInto(Workspace& workspace) {
    const QClipboard& clipboard = *QGuiApplication::clipboard();
    if (const auto* clip = dynamic_cast<const Clip*>(clipboard.mimeData())) {
        workspace.inBackground(
            [model = clip->model, sources = workspace.document().sources()](const Progress& progress) {
                const OutputGuard guard(sources);
                return pasteArguments(model, progress);
            },
            [&workspace, graph = workspace.graph()](const Words& arguments) {
                if (workspace.model().has(graph))
                    workspace.commands().start(commandWords(workspace.model(), graph, "paste", {}, arguments));
            });
        return;
    }
    const QString text = clipboard.text();
    if (text.trimmed().isEmpty()) {
        Q_EMIT workspace.notice("The clipboard holds neither nodes nor ONNX text.", true);
        return;
    }
    // A body also has "=>", but after the "=" of its node.
    static const QRegularExpression signature(R"(\A[^={]*(<[^>]*>[^={]*)*=>)");
    const char* command = "rewrite";
    if (text.contains("ir_version"))
        command = "paste";
    else if (text.contains(signature))
        command = "define-function";
    workspace.commands().start(commandWords(workspace.model(), workspace.graph(), command, {text.toStdString()}));
}

} // namespace graft
