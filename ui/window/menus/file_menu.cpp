#include "core/io/state_folder.h"
#include "ui/commands/exporting.h"
#include "ui/commands/picture_dialog.h"
#include "ui/look/display_text.h"
#include "ui/look/settings.h"
#include "ui/window/menus/menus.h"

namespace graft {
namespace {

void addOpening(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    ModelTabs& tabs = parts.tabs;
    actions.add(menu, {"&New", {QKeySequence::New}, "Start a model from nothing"}, [&tabs] { tabs.openNew(); });
    actions.add(menu, {"&Open…", {QKeySequence::Open}, "Open a model"}, [&tabs] { tabs.chooseAndOpen(); });
    QMenu* recent = menu.addMenu("Open &recent");
    QObject::connect(&menu, &QMenu::aboutToShow, recent, [&tabs, recent] {
        recent->clear();
        for (const QString& path : Settings().recentFiles())
            recent->addAction(asLabel(path), recent, [&tabs, path] { tabs.open(toPath(path)); });
        recent->setEnabled(!recent->isEmpty());
    });
    actions.add(menu, {"Open the sa&mple", {}, "Open a small model to try Graft on"}, [&tabs] { tabs.openSample(); });
    actions.add(menu, {"Re&load", {}, "Read the file again and replay the unsaved edits on it"},
                [&tabs](Workspace&) { tabs.reload(); });
}

void addExports(ActionSet& actions, QMenu& menu) {
    actions.add(
        menu,
        {"Export the mo&del…",
         {{"Ctrl+E"}},
         "Write a copy: as one file, with a data file or as text, at another IR version, or only the selection"},
        [](Canvas& canvas) {
            finishTyping();
            exportModel(canvas.workspace(), canvas.window());
        });
    actions.add(menu, {"Save recipe…", {}, "Write the edits as commands, to replay them on the next export", hasEdits},
                [](Canvas& canvas) { saveRecipe(canvas.workspace(), canvas.window()); });
    actions.add(menu, {"A&pply a recipe…", {}, "Make the edits that a recipe lists"},
                [](Canvas& canvas) { chooseAndApplyRecipe(canvas.workspace(), canvas.window()); });
    actions.add(menu, {"&Export the graph…", {}, "Write this graph, folded as it is, as SVG, PNG or PDF", hasScene},
                [](Canvas& canvas) { askAndExportPicture(canvas.workspace(), {}, canvas.window()); });
    actions.add(menu, {"Export the &view…", {}, "Write what is on screen as SVG, PNG or PDF", hasScene},
                [](Canvas& canvas) { askAndExportPicture(canvas.workspace(), canvas.visibleArea(), canvas.window()); });
}

} // namespace

void addFileMenu(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    ModelTabs& tabs = parts.tabs;
    addOpening(parts, menu);
    menu.addSeparator();
    actions.add(menu, {"&Save", {QKeySequence::Save}, "Save the model"},
                [&tabs](Workspace&) { tabs.save(*tabs.current(), false); });
    actions.add(menu, {"Save &as…", {{"Ctrl+Shift+S"}}, "Save the model under another name"},
                [&tabs](Workspace&) { tabs.save(*tabs.current(), true); });
    menu.addSeparator();
    addExports(actions, menu);
    menu.addSeparator();
    actions.add(menu, {"Pl&ugins…", {}, "Load custom-op libraries, and see their ops"}, parts.showPlugins);
    menu.addSeparator();
    // A tab can be closed while it is still opening, when it has no workspace yet.
    QAction* close =
        actions.add(menu, {"&Close", {{"Ctrl+W"}}, "Close this model"}, [&tabs] { tabs.closeTab(tabs.current()); });
    actions.onUpdate([close, &tabs](Workspace*) { close->setEnabled(tabs.current() != nullptr); });
    actions.add(menu, {"&Quit", {{"Ctrl+Q"}}, "Close all models and end Graft"}, [&parts] { parts.window.close(); });
}

} // namespace graft
