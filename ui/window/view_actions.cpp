// The part of Actions that is about groups, tracing, going back, and pictures.

#include "core/io/state_folder.h"
#include "ui/canvas/canvas.h"
#include "ui/scene/picture_export.h"
#include "ui/window/actions.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QMenu>

namespace graft {
namespace {

bool hasGroups(Workspace& workspace) {
    return workspace.scene() && workspace.scene()->lens().grouping().groups().size() > 1;
}

bool hasSubject(Workspace& workspace) {
    return workspace.scene() && workspace.selection() != Selection();
}

/// The selected frame, else the one around what is selected.
GroupId groupToFold(Workspace& workspace) {
    const BoxKey key = workspace.selection().single();
    const Box* box = workspace.scene() ? workspace.scene()->box(key) : nullptr;
    return !box ? GroupId{} : box->role == Box::Role::Frame ? key.group() : workspace.scene()->lens().frameOf(key);
}

void askForGroup(Canvas& canvas) {
    auto* dialog = new QInputDialog(&canvas);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Group");
    dialog->setLabelText("The group's name. The model itself does not change.");
    dialog->setTextValue(QString("group %1").arg(canvas.workspace().choices().userGroups.size() + 1));
    QObject::connect(dialog, &QInputDialog::textValueSelected, &canvas, [&canvas](const QString& name) {
        canvas.workspace().groupSelection(name.trimmed().isEmpty() ? "group" : name.trimmed().toStdString());
    });
    dialog->open();
}

void exportTo(Canvas& canvas, const QRectF& area) {
    Workspace& workspace = canvas.workspace();
    QFileDialog dialog(&canvas, "Export a picture",
                       pathText(std::filesystem::path(workspace.document().path()).replace_extension("svg")),
                       "SVG drawing (*.svg);;PNG image (*.png);;PDF document (*.pdf)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("svg");
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog,
                     [&dialog](const QString& filter) { dialog.setDefaultSuffix(filter.left(3).toLower()); });
    if (dialog.exec() != QDialog::Accepted || !workspace.scene())
        return;
    const QString path = dialog.selectedFiles().front();
    auto* job = new JobThread(&workspace);
    const auto finish = [&workspace, job](const QString& text, bool failed) {
        Q_EMIT workspace.notice(text, failed);
        job->deleteLater();
    };
    Q_EMIT workspace.notice("Exporting…", false);
    job->start(
        [scene = share(*workspace.scene()), shapes = workspace.shapes(), theme = Theme::current(), path, area,
         marks = Marks{.badges = workspace.marks().badges, .traced = workspace.marks().traced},
         sources = workspace.document().sources()](const Progress&) {
            const OutputGuard guard(sources);
            return exportPicture(*scene, shapes, marks, theme, toPath(path), area);
        },
        [finish, path](double scale) {
            finish("Exported " + path +
                       (scale < 0.5 ? QString(", at %1 % since the graph is large. SVG and PDF keep the text.")
                                          .arg(scale * 100, 0, 'g', 2)
                                    : "."),
                   false);
        },
        [finish](const std::exception& error) { finish(error.what(), true); });
}

} // namespace

void Actions::addExportActions(QMenu& menu) {
    const auto hasScene = [](Workspace& workspace) { return workspace.scene() != nullptr; };
    addOnModel(
        menu, {"&Export the graph…", {}, "Write this graph, folded as it is, as SVG, PNG or PDF"},
        [](Canvas& canvas) { exportTo(canvas, {}); }, hasScene);
    addOnModel(
        menu, {"Export the &view…", {}, "Write what is on screen as SVG, PNG or PDF"},
        [](Canvas& canvas) { exportTo(canvas, canvas.visibleArea()); }, hasScene);
}

void Actions::addGraphMenu(QMenu& menu) {
    onCanvas(addOnModel(
                 menu, {"&Fold", {Qt::Key_BracketLeft}, "Fold the selected group, or the one around the selection"},
                 [](Canvas& canvas) { canvas.workspace().setFolded(groupToFold(canvas.workspace()), true); },
                 [](Workspace& workspace) { return static_cast<bool>(groupToFold(workspace)); }),
             true);
    onCanvas(addOnModel(
                 menu, {"&Unfold", {Qt::Key_BracketRight}, "Unfold the selected group in its place"},
                 [](Canvas& canvas) {
                     canvas.workspace().setFolded(canvas.workspace().selection().single().group(), false);
                 },
                 [](Workspace& workspace) {
                     return workspace.scene() &&
                            workspace.scene()->lens().isFolded(workspace.selection().single().group());
                 }),
             true);
    addOnModel(
        menu, {"Fold &all", {{"Ctrl+["}}, "Fold the groups until the graph is small"},
        [](Canvas& canvas) { canvas.workspace().setAllFolded(true); }, hasGroups);
    addOnModel(
        menu, {"Unfold a&ll", {{"Ctrl+]"}}, "Show every node"},
        [](Canvas& canvas) { canvas.workspace().setAllFolded(false); }, hasGroups);
    onCanvas(addOnModel(menu, {"&Group…", {{"Ctrl+G"}}, "Make a group of the selected nodes"}, askForGroup,
                        [](Workspace& workspace) {
                            return workspace.selection().boxes.size() > 1 &&
                                   !workspace.selection().boxes.begin()->value() && workspace.choices().focus.empty();
                        }),
             true);
    onCanvas(addOnModel(
                 menu, {"Ungrou&p", {{"Ctrl+Shift+G"}}, "Dissolve a group that you made"},
                 [](Canvas& canvas) { canvas.workspace().ungroup(); },
                 [](Workspace& workspace) { return workspace.selectedUserGroup().has_value(); }),
             true);
    menu.addSeparator();
    addOnModel(menu,
               {"&Hide shape arithmetic",
                {{"Ctrl+H"}},
                "Hide the nodes that only work out sizes, and write their results into the nodes that use them"},
               [](Canvas& canvas) {
                   canvas.workspace().setHidesShapeArithmetic(!canvas.workspace().choices().hidesShapeArithmetic);
               })
        ->setCheckable(true);
    menu.addSeparator();
    onCanvas(addOnModel(
                 menu, {"Highlight up&stream", {Qt::Key_U}, "Dim all but what feeds the selection. Esc ends it"},
                 [](Canvas& canvas) { canvas.workspace().trace(Workspace::Trace::Upstream); }, hasSubject),
             true);
    onCanvas(addOnModel(
                 menu, {"Highlight &downstream", {Qt::Key_D}, "Dim all but what the selection feeds. Esc ends it"},
                 [](Canvas& canvas) { canvas.workspace().trace(Workspace::Trace::Downstream); }, hasSubject),
             true);
    onCanvas(addOnModel(
                 menu,
                 {"Show only its &neighbourhood",
                  {Qt::Key_N},
                  "Show only the nodes within two steps of the selection; again to see more"},
                 [](Canvas& canvas) { canvas.workspace().showNeighbourhood(); }, hasSubject),
             true);
    onCanvas(addOnModel(
                 menu, {"Show the &whole graph", {{"Shift+N"}}, "Leave the neighbourhood"},
                 [](Canvas& canvas) { canvas.workspace().showWholeGraph(); },
                 [](Workspace& workspace) { return !workspace.choices().focus.empty(); }),
             true);
    menu.addSeparator();
    addOnModel(
        menu, {"&Back", {{"Alt+Left"}}, "Go to the place before the last jump"},
        [](Canvas& canvas) { canvas.travel(true); }, [this](Workspace&) { return canvas()->canTravel(true); });
    addOnModel(
        menu, {"F&orward", {{"Alt+Right"}}, "Go to the place that Back left"},
        [](Canvas& canvas) { canvas.travel(false); }, [this](Workspace&) { return canvas()->canTravel(false); });
}

} // namespace graft
