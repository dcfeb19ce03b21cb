#include "ui/debug/value_actions.h"

#include "core/io/state_folder.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QDialogButtonBox>
#include <QFileDialog>

namespace graft {

bool isWatched(Workspace& workspace, ValueId id) {
    return std::ranges::contains(workspace.runSetup().settings().watches, id);
}

void toggleWatch(Workspace& workspace, ValueId id) {
    workspace.runSetup().changeSettings([id](RunSettings& settings) {
        if (std::erase(settings.watches, id) == 0)
            settings.watches.push_back(id);
    });
}

void toggleBreakpoints(Workspace& workspace) {
    workspace.runSetup().changeSettings([&workspace](RunSettings& settings) {
        for (const BoxKey key : workspace.selection().boxes) {
            const std::vector<NodeId> nodes =
                key.group() ? workspace.scene()->lens().grouping().nodesIn(key.group()) : std::vector{key.node()};
            std::size_t removed = 0;
            for (const NodeId id : nodes)
                removed += settings.breakpoints.nodes.erase(id);
            if (removed == 0 && !nodes.empty() && nodes.front())
                settings.breakpoints.nodes.insert(nodes.front());
        }
    });
}

void toggleOpBreakpoint(Workspace& workspace, NodeId id) {
    workspace.runSetup().changeSettings([op = workspace.model().node(id).opType()](RunSettings& settings) {
        if (settings.breakpoints.ops.erase(op) == 0)
            settings.breakpoints.ops.insert(op);
    });
}

void askToOverwrite(Workspace& workspace, ValueId id, QWidget* parent) {
    QDialog dialog(parent);
    dialog.setObjectName("overwriteDialog");
    dialog.setWindowTitle("Overwrite a value");
    dialog.setMinimumWidth(460);
    auto* text = new QLineEdit;
    text->setAccessibleName("New elements");
    text->setPlaceholderText("One number for all elements, or a list of all");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* column = new QVBoxLayout(&dialog);
    column->addWidget(plainLabel(
        toDisplayText(formatted("\"{}\" gets these elements until the run is restarted. The model stays as it is.",
                                workspace.model().value(id).name))));
    column->addWidget(text);
    column->addWidget(buttons);
    text->setFocus();
    GivenInput given;
    QObject::connect(
        buttons->addButton("From a file…", QDialogButtonBox::ResetRole), &QPushButton::clicked, &dialog, [&] {
            given.file =
                toPath(QFileDialog::getOpenFileName(&dialog, "Elements from a file", pathText(workspace.userFolder()),
                                                    "Tensors (*.npy *.npz *.pb *.csv *.tsv)"));
            if (!given.file.empty())
                dialog.accept();
        });
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() != QDialog::Accepted || !workspace.model().has(id))
        return;
    given.text = text->text().toStdString();
    workspace.run().overwrite(id, [given](const Datum& datum) { return readInPlaceOf(datum, given); });
}

} // namespace graft
