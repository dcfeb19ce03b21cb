#include "ui/look/settings.h"
#include "ui/look/theme_choice.h"
#include "ui/window/menus/menus.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/entering.h"
#include "ui/workspace/panel.h"
#include "ui/workspace/revealing.h"

#include <QActionGroup>
#include <QDockWidget>
#include <QGuiApplication>
#include <QStyleHints>

namespace graft {
namespace {

bool canGoInside(Workspace& workspace) {
    return workspace.selection().single().group() || edits::innerGraph(workspace.model(), workspace.selection().node());
}

void goInside(Workspace& workspace) {
    if (const GroupId group = workspace.selection().single().group())
        arranging::setFolded(workspace, group, !workspace.scene()->lens().isFolded(group));
    else
        workspace.view().enter(edits::innerGraph(workspace.model(), workspace.selection().node()));
}

void goBackOut(Workspace& workspace) {
    if (entering::currentBlock(workspace))
        entering::leaveBlock(workspace);
    else
        leaveGraph(workspace);
}

void addZooming(ActionSet& actions, QMenu& menu) {
    constexpr double zoomStep = 1.25;
    actions.add(menu, {"Zoom &in", {QKeySequence::ZoomIn, {"Ctrl+="}}, "Zoom in"},
                [](Canvas& canvas) { canvas.zoomBy(zoomStep); });
    actions.add(menu, {"Zoom &out", {QKeySequence::ZoomOut}, "Zoom out"},
                [](Canvas& canvas) { canvas.zoomBy(1 / zoomStep); });
    actions.add(menu, {"&Actual size", {{"Ctrl+0"}}, "Zoom to 100 %"},
                [](Canvas& canvas) { canvas.zoomBy(1 / canvas.camera().zoom); });
    actions.add(menu, {"&Fit", {Qt::Key_F}, "Show the whole graph", {}, Reach::ContextMenu},
                [](Canvas& canvas) { canvas.fit(); });
}

void addMinimapSwitch(const WindowParts& parts, QMenu& menu) {
    QAction* minimap = parts.actions.add(menu, {"&Minimap", {}, "Show the whole graph in a corner"}, [] {});
    minimap->setCheckable(true);
    minimap->setChecked(Settings().value("minimap", true).toBool());
    QObject::connect(minimap, &QAction::triggered, minimap, [](bool isOn) { Settings().setValue("minimap", isOn); });
    QObject::connect(&parts.tabs, &ModelTabs::canvasAdded, minimap, [minimap](Canvas* canvas) {
        canvas->setMinimapVisible(minimap->isChecked());
        QObject::connect(minimap, &QAction::toggled, canvas, &Canvas::setMinimapVisible);
    });
}

void addColourings(ActionSet& actions, QMenu& menu) {
    constexpr std::array specs{
        std::pair("Color by &op kind", "Convolutions, activations, shape arithmetic and so on"),
        std::pair("Color by &magnitude", "By the largest element of each node's output in the run"),
        std::pair("Color by &NaN and Inf", "Mark the nodes whose output holds any in the run"),
        std::pair("Color by &comparison", "By the error or the change that the last comparison found"),
        std::pair("Color by o&wn error", "By what each node itself adds to the error"),
        std::pair("Color by &time", "By each node's share of the time in the last profile"),
        std::pair("Color by &provider", "By the partition that each node is in, or that it fell back to the CPU"),
        std::pair("Color by p&recision", "By whether the runtime chose an integer kernel for each layer")};
    static_assert(specs.size() == colouringNames.size());
    auto* group = new QActionGroup(&actions);
    group->setObjectName("colourings");
    for (const auto& [index, spec] : std::views::enumerate(specs)) {
        const auto colouring = static_cast<Colouring>(index);
        QAction* action = actions.add(menu, {spec.first, {}, spec.second}, [colouring](Workspace& workspace) {
            workspace.highlights().setColouring(colouring);
            if (colouring == Colouring::Provider && !workspace.placing().placement())
                workspace.placing().start();
            if (colouring == Colouring::Precision && !workspace.optimizing().findings() &&
                !workspace.profiling().profile())
                workspace.profiling().start();
        });
        group->addAction(action)->setCheckable(true);
    }
    actions.onUpdate([group](Workspace* workspace) {
        const Colouring current = workspace ? workspace->highlights().colouring() : Colouring::OpKind;
        group->actions().at(std::to_underlying(current))->setChecked(true);
    });
}

void addThemes(const WindowParts& parts, QMenu& menu) {
    const auto apply = [&parts] {
        applyChosenTheme();
        parts.themeChanged();
    };
    constexpr std::array themes{std::pair("System", "Follow the desktop"), std::pair("Light", "Dark on light"),
                                std::pair("Dark", "Light on dark")};
    auto* group = new QActionGroup(&parts.actions);
    for (const auto& [name, help] : themes) {
        QAction* action = parts.actions.add(menu, {QString("&%1 theme").arg(name), {}, help}, [name, apply] {
            chooseTheme(name);
            apply();
        });
        group->addAction(action)->setCheckable(true);
        action->setChecked(chosenTheme() == name);
    }
    QObject::connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, &parts.actions, apply);
}

void addPanelSwitches(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    Workbench& workbench = parts.workbench;
    QMenu& switches = *menu.addMenu("&Panels");
    QMenu& jumps = *menu.addMenu("Go to pa&nel");
    for (QDockWidget* dock : workbench.docks()) {
        const QString title = dock->objectName();
        // The dock's own action has the bare title, which in the search would pass for a command such as "Profile".
        QAction* own = dock->toggleViewAction();
        QAction* toggle =
            actions.add(switches, {"Show " + title, {}, "Show or hide this panel"}, [own] { own->trigger(); });
        toggle->setCheckable(true);
        toggle->setChecked(own->isChecked());
        QObject::connect(own, &QAction::toggled, toggle, &QAction::setChecked);
        actions.add(jumps, {title + " panel", {}, "Bring it to the front, and give it the keys"},
                    [&workbench, title] { workbench.showPanel(title); });
    }
    switches.addSeparator();
    QAction* unlock =
        actions.add(switches, {"&Rearrange panels", {}, "Give each panel a title bar to drag it by"}, [] {});
    unlock->setCheckable(true);
    QObject::connect(unlock, &QAction::toggled, &workbench, &Workbench::setUnlocked);
    actions.add(switches, {"Re&set panels", {}, "Put the panels back where they were at first"},
                [&workbench] { workbench.resetLayout(); });
}

} // namespace

void addViewMenu(const WindowParts& parts, QMenu& menu) {
    ActionSet& actions = parts.actions;
    actions.add(menu,
                {"&Go inside",
                 {Qt::Key_Return, Qt::Key_Enter},
                 "Open the selected node's body or function, or fold or unfold the selected group",
                 canGoInside,
                 Reach::ContextMenu},
                goInside);
    const auto isInside = [](Workspace& workspace) {
        return entering::currentBlock(workspace) || workspace.view().trail().size() > 1;
    };
    actions.add(menu,
                {"Go &back out", {{"Alt+Up"}}, "Leave this block, body or function", isInside, Reach::ContextMenu},
                goBackOut);

    menu.addSeparator();
    addZooming(actions, menu);
    actions.add(menu, {"&Lay out afresh", {{"Ctrl+L"}}, "Arrange this graph anew", hasScene}, arranging::tidy);
    actions.add(menu,
                {"Tr&y sizes…", {{"Ctrl+T"}}, "See numbers in place of the names of sizes, without editing the model"},
                [&parts](Workspace&) { parts.workbench.sizesField()->setFocus(Qt::ShortcutFocusReason); });
    addMinimapSwitch(parts, menu);

    menu.addSeparator();
    addColourings(actions, *menu.addMenu("&Color by"));
    addThemes(parts, *menu.addMenu("&Theme"));
    addPanelSwitches(parts, menu);
    menu.addSeparator();
    addModeSwitch(parts, menu);
}

} // namespace graft
