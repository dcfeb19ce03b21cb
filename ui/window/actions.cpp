#include "ui/window/actions.h"

#include "core/io/state_folder.h"
#include "ui/inspector/declaration_dialog.h"
#include "ui/look/display_text.h"
#include "ui/look/settings.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/window/keys_dialog.h"
#include "ui/window/model_tabs.h"
#include "ui/window/search_box.h"
#include "ui/window/workbench.h"
#include "ui/workspace/graph_edits.h"
#include "ui/workspace/panel.h"

#include <QActionGroup>
#include <QDockWidget>
#include <QGuiApplication>
#include <QMenuBar>
#include <QStyleHints>
#include <QToolBar>
#include <QToolButton>

namespace graft {
namespace {

bool hasScene(Workspace& workspace) {
    return workspace.scene() != nullptr;
}

const Theme& themeNamed(const QString& name) {
    if (name == "System")
        return QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Light ? Theme::light() : Theme::dark();
    return name == "Light" ? Theme::light() : Theme::dark();
}

} // namespace

Actions::Actions(QMainWindow& window, Workbench& workbench, ModelTabs& tabs, SearchBox& search)
    : QObject(&window), m_window(window), m_workbench(workbench), m_tabs(tabs), m_search(search) {
    addFileMenu();
    addEditMenu();
    addModelMenu(*m_window.menuBar()->addMenu("&Model"));
    addViewMenu();
    addGraphMenu(*m_window.menuBar()->addMenu("&Graph"));
    addRunMenu();
    addProfileMenu();
    addHelpMenu();
    addToolbar();
    search.setCommands(m_all);
}

Canvas* Actions::canvas() const {
    return m_tabs.current() ? m_tabs.current()->canvas() : nullptr;
}

QAction* Actions::named(const char* name) const {
    return findChild<QAction*>(name);
}

QAction* Actions::add(QMenu& menu, const Spec& spec, const std::function<void()>& effect) {
    auto* action = new QAction(spec.text, this);
    action->setObjectName(action->iconText().remove("…"));
    action->setShortcuts(spec.keys);
    action->setToolTip(spec.keys.isEmpty()
                           ? spec.help
                           : QString("%1 (%2)").arg(spec.help, spec.keys.front().toString(QKeySequence::NativeText)));
    connect(action, &QAction::triggered, this, effect);
    menu.addAction(action);
    menu.setToolTipsVisible(true);
    m_all.append(action);
    return action;
}

QAction* Actions::addOnModel(QMenu& menu, const Spec& spec, const std::function<void(Canvas&)>& effect,
                             Condition condition) {
    QAction* action = add(menu, spec, [this, effect] {
        if (canvas())
            effect(*canvas());
    });
    m_conditions.emplace_back(action, std::move(condition));
    return action;
}

QAction* Actions::onCanvas(QAction* action, bool inContextMenu) {
    action->setShortcutContext(Qt::WidgetShortcut);
    action->setProperty("inContextMenu", inContextMenu);
    m_canvasActions.append(action);
    return action;
}

void Actions::equip(Canvas& canvas) {
    canvas.addActions(m_canvasActions);
    canvas.setMinimapVisible(named("Minimap")->isChecked());
    connect(named("Minimap"), &QAction::toggled, &canvas, &Canvas::setMinimapVisible);
    Workspace& workspace = canvas.workspace();
    connect(&workspace, &Workspace::selectionChanged, this, &Actions::updateStates);
    connect(&workspace, &Workspace::graphChanged, this, &Actions::updateStates);
    connect(&canvas, &Canvas::placesChanged, this, &Actions::updateStates);
    connect(&workspace.layoutJob(), &JobThread::busyChanged, this, &Actions::updateStates, Qt::QueuedConnection);
    connect(&workspace.document(), &Document::historyChanged, this, &Actions::updateStates);
    connect(&workspace.document().commandJob(), &JobThread::busyChanged, this, &Actions::updateStates);
    connect(&workspace.run(), &RunController::changed, this, &Actions::updateStates);
    connect(&workspace, &Workspace::tintsChanged, this, &Actions::updateRunStates);
    connect(&workspace.run(), &RunController::settingsChanged, this, &Actions::updateStates);
    connect(&workspace.profiling(), &Profiling::changed, this, &Actions::updateStates);
    connect(&workspace, &Workspace::openRequested, &m_tabs, &ModelTabs::open);
}

void Actions::updateStates() {
    for (const auto& [action, condition] : m_conditions)
        action->setEnabled(canvas() && (!condition || condition(canvas()->workspace())));
    named("Hide shape arithmetic")->setChecked(canvas() && canvas()->workspace().choices().hidesShapeArithmetic);
    updateContextMenu();
    named("Close")->setEnabled(m_tabs.current() != nullptr);
    updateRunStates();
}

void Actions::addFileMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&File");
    add(menu, {"&New", {QKeySequence::New}, "Start a model from nothing"}, [this] { m_tabs.openNew(); });
    add(menu, {"&Open…", {QKeySequence::Open}, "Open a model"}, [this] { m_tabs.chooseAndOpen(); });
    QMenu* recent = menu.addMenu("Open &recent");
    connect(&menu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString& path : Settings().recentFiles())
            recent->addAction(asLabel(path), this, [this, path] { m_tabs.open(toPath(path)); });
        recent->setEnabled(!recent->isEmpty());
    });
    add(menu, {"Open the sa&mple", {}, "Open a small model to try Graft on"}, [this] { m_tabs.openSample(); });
    addOnModel(menu, {"Re&load", {}, "Read the file again and replay the unsaved edits on it"},
               [this](Canvas&) { m_tabs.reload(); });
    menu.addSeparator();
    addOnModel(menu, {"&Save", {QKeySequence::Save}, "Save the model"},
               [this](Canvas&) { m_tabs.save(*m_tabs.current(), false); });
    addOnModel(menu, {"Save &as…", {{"Ctrl+Shift+S"}}, "Save the model under another name"},
               [this](Canvas&) { m_tabs.save(*m_tabs.current(), true); });
    menu.addSeparator();
    addRecipeActions(menu);
    addExportActions(menu);
    menu.addSeparator();
    add(menu, {"Pl&ugins…", {}, "Load custom-op libraries, and see their ops"}, [this] { Q_EMIT pluginsRequested(); });
    menu.addSeparator();
    add(menu, {"&Close", {{"Ctrl+W"}}, "Close this model"}, [this] { m_tabs.closeTab(m_tabs.current()); });
    add(menu, {"&Quit", {{"Ctrl+Q"}}, "Close all models and end Graft"}, [this] { m_window.close(); });
}

void Actions::addEditMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Edit");
    addOnModel(
        menu, {"&Undo", {QKeySequence::Undo}, "Undo the last edit"},
        [](Canvas& canvas) { canvas.workspace().document().undo(); },
        [](Workspace& workspace) { return workspace.document().editor().canUndo(); });
    addOnModel(
        menu, {"&Redo", {{"Ctrl+Shift+Z"}, {"Ctrl+Y"}}, "Redo the edit that was undone"},
        [](Canvas& canvas) { canvas.workspace().document().redo(); },
        [](Workspace& workspace) { return workspace.document().editor().canRedo(); });
    menu.addSeparator();
    addClipboardActions(menu);
    menu.addSeparator();
    onCanvas(addOnModel(
                 menu, {"&Add an op…", {Qt::Key_A}, "Add an op after the selected node, or on the selected edge"},
                 [](Canvas& canvas) { canvas.pickOp(); }, hasScene),
             false);
    onCanvas(addOnModel(
                 menu, {"Make an &output", {Qt::Key_O}, "Make the selected value an output of its graph"},
                 [](Canvas& canvas) { edits::addSelectionAsOutput(canvas.workspace()); },
                 [](Workspace& workspace) {
                     const ValueId value = edits::selectedValue(workspace);
                     return value && workspace.model().returnedBy(value).empty();
                 }),
             true);
    onCanvas(
        addOnModel(
            menu,
            {"&Delete", {Qt::Key_Delete, Qt::Key_Backspace}, "Remove the selected nodes, or cut the selected edge"},
            [](Canvas& canvas) { edits::removeSelection(canvas.workspace(), false); }, edits::canRemove),
        true);
    onCanvas(addOnModel(
                 menu,
                 {"Delete and &bypass", {{"Shift+Del"}}, "Remove the selected nodes and join what they stood between"},
                 [](Canvas& canvas) { edits::removeSelection(canvas.workspace(), true); },
                 [](Workspace& workspace) {
                     return std::ranges::any_of(workspace.selection().boxes, [](BoxKey key) { return !key.value(); });
                 }),
             true);
    menu.addSeparator();
    addStructureActions(menu);
    onCanvas(addOnModel(
                 menu, {"De&clare this op…", {}, "Tell Graft the signature and shapes of the selected node's op"},
                 [](Canvas& canvas) {
                     declareOpOf(canvas.workspace(), canvas.workspace().selection().node(), canvas.window());
                 },
                 [](Workspace& workspace) { return canDeclare(workspace.model(), workspace.selection().node()); }),
             true);
    menu.addSeparator();
    onCanvas(addOnModel(
                 menu, {"Select a&ll", {QKeySequence::SelectAll}, "Select every node of this graph"},
                 [](Canvas& canvas) {
                     canvas.workspace().select({.boxes = canvas.workspace().scene()->boxes() | std::views::keys |
                                                         std::ranges::to<std::set>()});
                 },
                 hasScene),
             false);
    addOnModel(menu, {"&Find…", {{"Ctrl+K"}, QKeySequence::Find}, "Find a node, value or command"}, [this](Canvas&) {
        m_search.setFocus();
        m_search.selectAll();
    });
}

void Actions::addViewMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&View");
    onCanvas(addOnModel(
                 menu,
                 {"&Go inside",
                  {Qt::Key_Return, Qt::Key_Enter},
                  "Open the selected node's body or function, or fold or unfold the selected group"},
                 [](Canvas& canvas) {
                     Workspace& workspace = canvas.workspace();
                     if (const GroupId group = workspace.selection().single().group())
                         workspace.setFolded(group, !workspace.scene()->lens().isFolded(group));
                     else
                         workspace.enter(edits::innerGraph(workspace.model(), workspace.selection().node()));
                 },
                 [](Workspace& workspace) {
                     return workspace.selection().single().group() ||
                            edits::innerGraph(workspace.model(), workspace.selection().node());
                 }),
             true);
    onCanvas(addOnModel(
                 menu, {"Go &back out", {{"Alt+Up"}}, "Leave this body or function"},
                 [](Canvas& canvas) { canvas.workspace().leave(); },
                 [](Workspace& workspace) { return workspace.trail().size() > 1; }),
             true);
    menu.addSeparator();
    addOnModel(menu, {"Zoom &in", {QKeySequence::ZoomIn, {"Ctrl+="}}, "Zoom in"},
               [](Canvas& canvas) { canvas.zoomBy(1.25); });
    addOnModel(menu, {"Zoom &out", {QKeySequence::ZoomOut}, "Zoom out"}, [](Canvas& canvas) { canvas.zoomBy(0.8); });
    addOnModel(menu, {"&Actual size", {{"Ctrl+0"}}, "Zoom to 100 %"},
               [](Canvas& canvas) { canvas.zoomBy(1 / canvas.camera().zoom); });
    onCanvas(addOnModel(menu, {"&Fit", {Qt::Key_F}, "Show the whole graph"}, [](Canvas& canvas) { canvas.fit(); }),
             true);
    addOnModel(
        menu, {"&Lay out afresh", {{"Ctrl+L"}}, "Arrange this graph anew"},
        [](Canvas& canvas) { canvas.workspace().tidy(); }, hasScene);
    addOnModel(menu,
               {"Tr&y sizes…", {{"Ctrl+T"}}, "See numbers in place of the names of sizes, without editing the model"},
               [this](Canvas&) { m_workbench.sizesField()->setFocus(Qt::ShortcutFocusReason); });
    QAction* minimap = add(menu, {"&Minimap", {}, "Show the whole graph in a corner"},
                           [this] { Settings().setValue("minimap", named("Minimap")->isChecked()); });
    minimap->setCheckable(true);
    minimap->setChecked(Settings().value("minimap", true).toBool());
    menu.addSeparator();
    addColouringMenu(menu);
    addThemeMenu(menu);

    QMenu& panels = *menu.addMenu("&Panels");
    QMenu& jumps = *menu.addMenu("Go to pa&nel");
    for (QDockWidget* dock : m_workbench.docks()) {
        const QString title = dock->objectName();
        // The dock's own action has the bare title, which in the search would pass for a command such as "Profile".
        QAction* toggle = dock->toggleViewAction();
        QAction* shown = add(panels, {qUtf8Printable("Show " + title), {}, "Show or hide this panel"},
                             [toggle] { toggle->trigger(); });
        shown->setCheckable(true);
        shown->setChecked(toggle->isChecked());
        connect(toggle, &QAction::toggled, shown, &QAction::setChecked);
        add(jumps, {qUtf8Printable(title + " panel"), {}, "Bring it to the front, and give it the keys"},
            [this, title] { m_workbench.showPanel(title); });
    }
    panels.addSeparator();
    add(panels, {"&Rearrange panels", {}, "Give each panel a title bar to drag it by"}, [this] {
        m_workbench.setUnlocked(named("Rearrange panels")->isChecked());
    })->setCheckable(true);
    add(panels, {"Re&set panels", {}, "Put the panels back where they were at first"},
        [this] { m_workbench.resetLayout(); });
}

void Actions::addThemeMenu(QMenu& view) {
    QMenu& menu = *view.addMenu("&Theme");
    auto* group = new QActionGroup(this);
    const auto applyChosen = [this] {
        applySavedTheme();
        Q_EMIT themeChanged();
    };
    for (const Spec& spec : {Spec{"&System theme", {}, "Follow the desktop"}, Spec{"&Light theme", {}, "Dark on light"},
                             Spec{"&Dark theme", {}, "Light on dark"}}) {
        const QString name = QString(spec.text).section(' ', 0, 0).mid(1);
        QAction* action = group->addAction(add(menu, spec, [name, applyChosen] {
            Settings().setValue("theme", name);
            applyChosen();
        }));
        action->setCheckable(true);
        action->setChecked(Settings().value("theme", "System") == name);
    }
    connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, applyChosen);
}

void Actions::applySavedTheme() {
    themeNamed(Settings().value("theme", "System").toString()).apply();
}

void Actions::addHelpMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Help");
    add(menu, {"&Mouse and keys", {Qt::Key_F1}, "How to move about and edit"},
        [this] { showMouseAndKeys(m_window, m_all); });
    add(menu, {"&About Graft", {}, "The version and the licence"}, [this] {
        ask(&m_window, QMessageBox::NoIcon, "Graft " + QGuiApplication::applicationVersion(),
            "Look at, edit and run ONNX models.\nApache-2.0. Built on ONNX, ONNX Runtime and Qt.", {"OK"});
    });
}

void Actions::addToolbar() {
    QToolBar& bar = *m_workbench.addToolBar("Toolbar");
    bar.setObjectName("toolbar");
    bar.setMovable(false);
    // Buttons of their own, since a button that shows an action takes the action's text.
    const auto addButton = [&](const char* name, const QString& text) {
        QAction* action = named(name);
        auto* button = new QToolButton;
        button->setObjectName(QString(name).toLower() + "Button");
        button->setText(text);
        button->setAccessibleName(name);
        button->setToolTip(action->toolTip());
        connect(button, &QToolButton::clicked, action, &QAction::trigger);
        connect(action, &QAction::enabledChanged, bar.addWidget(button), &QAction::setEnabled);
    };
    addButton("Open", "Open");
    addButton("Save", "Save");
    addButton("Undo", "↶");
    addButton("Redo", "↷");
    bar.addSeparator();
    addButton("Run", "▶ Run");
    // As wide as it will get, or a second click on Step would land on it.
    auto* run = bar.findChild<QToolButton*>("runButton");
    run->setMinimumWidth(run->fontMetrics().horizontalAdvance("▶ Continue") + 32);
    addButton("Step", "Step");
    addButton("Step into", "Into");
    addButton("Step back", "Back");
    addButton("Stop", "■ Stop");
    addButton("Profile", "Profile");
    bar.addSeparator();
    addButton("Add an op", "Add op");
    addButton("Fit", "Fit");
    bar.addWidget(m_colouring);
    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar.addWidget(spacer);
    bar.addWidget(m_workbench.sizesField());
    bar.addWidget(&m_search);
    // Nothing may go into the overflow, where Ctrl+K could not reach it.
    m_window.setMinimumWidth(bar.sizeHint().width() + 16);
}

} // namespace graft
