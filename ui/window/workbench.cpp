#include "ui/window/workbench.h"

#include "ui/answers/eval_panel.h"
#include "ui/answers/try_panel.h"
#include "ui/compare/compare_panel.h"
#include "ui/debug/debug_panel.h"
#include "ui/debug/inputs_panel.h"
#include "ui/inspector/inspector.h"
#include "ui/inspector/op_reference.h"
#include "ui/optimize/optimize_panel.h"
#include "ui/panels/console_panel.h"
#include "ui/panels/history_panel.h"
#include "ui/panels/ops_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/problems_panel.h"
#include "ui/panels/sizes_field.h"
#include "ui/profile/placement_panel.h"
#include "ui/profile/profile_panel.h"
#include "ui/tensor/values_panel.h"
#include "ui/window/model_tabs.h"
#include "ui/window/modes.h"
#include "ui/workspace/graph_edits.h"

#include <QDockWidget>
#include <QKeyEvent>
#include <QTabBar>
#include <QVBoxLayout>

namespace graft {
namespace {

/// An Esc that nothing in a panel takes gives the keys back to the graph.
class WayBack : public QObject {
public:
    WayBack(QDockWidget* dock, ModelTabs& tabs) : QObject(dock), m_tabs(tabs) { dock->installEventFilter(this); }

    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() != QEvent::KeyPress || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Escape ||
            !m_tabs.current())
            return false;
        m_tabs.current()->setFocus();
        return true;
    }

private:
    ModelTabs& m_tabs;
};

/// Gives a dock its first size, which it otherwise takes from whatever the panel holds at the time.
class SizedFrame : public QWidget {
public:
    SizedFrame(Panel* panel, QSize size) : m_size(size) {
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(0, 0, 0, 0);
        if (panel)
            column->addWidget(panel);
    }

    QSize sizeHint() const override { return m_size; }

private:
    QSize m_size;
};

/// Qt tells no other way whether a stored layout knows a dock.
bool namesPanel(const QByteArray& layout, const QString& name) {
    QByteArray storedName;
    QDataStream stream(&storedName, QIODevice::WriteOnly);
    stream << name;
    return layout.contains(storedName);
}

QSize firstSize(Qt::DockWidgetArea area) {
    if (area == Qt::LeftDockWidgetArea)
        return {200, 400};
    return area == Qt::RightDockWidgetArea ? QSize(280, 400) : QSize(400, 200);
}

} // namespace

Workbench::Workbench(ModelTabs& tabs) : m_sizes(new SizesField) {
    m_panels.append(m_sizes);
    setWindowFlags(Qt::Widget);
    setCentralWidget(&tabs);
    setContextMenuPolicy(Qt::NoContextMenu);
    setDockOptions(AllowTabbedDocks | AllowNestedDocks);
    setDocumentMode(true);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);

    auto* ops = new OpsPanel;
    auto* problems = new ProblemsPanel;

    addPanel("Outline", new OutlinePanel, Qt::LeftDockWidgetArea);
    addPanel("Ops", ops, Qt::LeftDockWidgetArea);
    addPanel("History", new HistoryPanel, Qt::LeftDockWidgetArea);
    addPanel("Inspector", new Inspector, Qt::RightDockWidgetArea);
    addPanel("Op reference", new OpReference, Qt::RightDockWidgetArea);
    addPanel("Optimize", new OptimizePanel, Qt::RightDockWidgetArea);
    m_tryDock = addPanel("Try", new TryPanel, Qt::RightDockWidgetArea);
    QDockWidget* problemsDock = addPanel("Problems", problems, Qt::BottomDockWidgetArea);
    addPanel("Run inputs", new InputsPanel, Qt::BottomDockWidgetArea);
    addPanel("Debug", new DebugPanel, Qt::BottomDockWidgetArea);
    addPanel("Values", new ValuesPanel(false), Qt::BottomDockWidgetArea);
    addPanel("Compare", new ComparePanel, Qt::BottomDockWidgetArea);
    addPanel("Evaluate", new EvalPanel, Qt::BottomDockWidgetArea);
    addPanel("Profile", new ProfilePanel, Qt::BottomDockWidgetArea);
    addPanel("Placement", new PlacementPanel, Qt::BottomDockWidgetArea);
    addPanel("Console", new ConsolePanel, Qt::BottomDockWidgetArea);
    resetLayout();
    for (QDockWidget* dock : m_docks)
        new WayBack(dock, tabs);

    connect(problems, &ProblemsPanel::countChanged, problemsDock, [problemsDock](int count) {
        problemsDock->setWindowTitle(count == 0 ? "Problems" : QString("Problems %1").arg(count));
    });
    connect(problems, &ProblemsPanel::countChanged, this, &Workbench::problemCountChanged);
    connect(ops, &OpsPanel::chosen, this, [&tabs](const std::string& op) {
        Canvas& canvas = *tabs.current()->canvas();
        edits::addOpAtSelection(canvas.workspace(), op, canvas.visibleArea().center());
        canvas.setFocus();
    });
}

QDockWidget* Workbench::addPanel(const QString& title, Panel* panel, Qt::DockWidgetArea area) {
    auto* dock = new QDockWidget(title, this);
    dock->setObjectName(title);
    dock->setWidget(new SizedFrame(panel, firstSize(area)));
    m_docks.append(dock);
    m_panels.append(panel);
    m_homes[dock] = area;
    connect(panel, &Panel::wantsToBeSeen, dock, [this, dock, panel] { bringToFront(dock, panel); });
    connect(dock->toggleViewAction(), &QAction::triggered, this, [this, dock](bool isShown) {
        if (isShown)
            m_closed.remove(dock);
        else
            m_closed.insert(dock);
    });
    connect(dock, &QDockWidget::visibilityChanged, this, &Workbench::updateTitleBars, Qt::QueuedConnection);
    connect(dock, &QDockWidget::topLevelChanged, this, &Workbench::updateTitleBars, Qt::QueuedConnection);
    return dock;
}

void Workbench::bringToFront(QDockWidget* dock, Panel* panel) {
    m_closed.remove(dock);
    for (std::size_t index = debugMode; index < modes().size(); ++index)
        if (index != m_mode && modes()[index].panels.front() == dock->objectName())
            setMode(index);
    dock->show();
    dock->raise();
    // A panel behind another still counts as shown, and would go on taking the keys.
    for (const QDockWidget* covered : tabifiedDockWidgets(dock))
        if (covered->isAncestorOf(focusWidget()))
            panel->setFocus();
    // Once, so that a height which the user has chosen stays.
    const bool isBelow = dockWidgetArea(dock) == Qt::BottomDockWidgetArea;
    const int wanted = std::min(panel->property("wantedHeight").toInt(), height() * (isBelow ? 2 : 3) / 5);
    panel->setProperty("wantedHeight", 0);
    if (dock->height() >= wanted)
        return;
    // In a side column the sizes count only against each other, so the panel above must be given its share too.
    QList<QDockWidget*> resized{dock};
    QList<int> heights{wanted};
    for (QDockWidget* other : m_docks) {
        if (!isBelow && other != dock && other->isVisible() && other->x() == dock->x()) {
            resized.append(other);
            heights.append(other->height() - (wanted - dock->height()));
        }
    }
    resizeDocks(resized, heights, Qt::Vertical);
}

/// The Optimize panel needs half of the window. The column that it shares gets its width back afterwards.
void Workbench::fitSideColumn(bool wasOptimizing, int oldWidth) {
    constexpr int narrowestForOptimizing = 660;
    auto* inspector = findChild<QDockWidget*>("Inspector");
    if (m_mode == optimizeMode) {
        if (!wasOptimizing)
            m_sideWidth = oldWidth;
        resizeDocks({findChild<QDockWidget*>("Optimize")}, {std::max(width() / 2, narrowestForOptimizing)},
                    Qt::Horizontal);
    } else if (wasOptimizing) {
        inspector->raise();
        resizeDocks({inspector}, {m_sideWidth.value_or(firstSize(Qt::RightDockWidgetArea).width())}, Qt::Horizontal);
    }
}

void Workbench::setMode(std::size_t index) {
    const bool wasOptimizing = m_mode == optimizeMode;
    const int sideWidth = findChild<QDockWidget*>("Inspector")->width();
    m_mode = index;
    const QStringList& wanted = modes()[index].panels;
    QWidget* focused = focusWidget();
    for (QDockWidget* dock : m_docks) {
        const bool isShown = wanted.contains(dock->objectName()) && !m_closed.contains(dock);
        if (!isShown && dock->isAncestorOf(focused))
            centralWidget()->setFocus();
        dock->setVisible(isShown);
    }
    findChild<QDockWidget*>(wanted.front())->raise();
    fitSideColumn(wasOptimizing, sideWidth);
    updateTitleBars();
    Q_EMIT modeChanged(index);
}

void Workbench::setFirstLayout(QByteArray state, const QString& mode) {
    m_firstLayout = std::move(state);
    m_mode.reset();
    if (const auto found = std::ranges::find(modes(), mode, &Mode::name); found != modes().end())
        m_mode = found - modes().begin();
}

QString Workbench::modeName() const {
    return m_mode ? modes()[*m_mode].name : QString();
}

QByteArray Workbench::layoutState() {
    if (m_firstLayout)
        return *m_firstLayout;
    QList<QDockWidget*> outOfMode;
    for (QDockWidget* dock : m_docks)
        if (dock->isHidden() && !m_closed.contains(dock))
            outOfMode.append(dock);
    std::ranges::for_each(outOfMode, &QWidget::show);
    const QByteArray state = saveState();
    std::ranges::for_each(outOfMode, &QWidget::hide);
    return state;
}

void Workbench::showPanel(const QString& title) {
    auto* panel = findChild<QDockWidget*>(title)->findChild<Panel*>();
    Q_EMIT panel->wantsToBeSeen();
    const QList<QWidget*> parts = panel->findChildren<QWidget*>();
    const auto first = std::ranges::find_if(parts, [panel](const QWidget* part) {
        return part->isVisibleTo(panel) && part->isEnabled() && !part->isWindow() &&
               (part->focusPolicy() & Qt::TabFocus) != 0;
    });
    (panel->focusProxy() || first == parts.end() ? panel : *first)->setFocus(Qt::TabFocusReason);
}

void Workbench::setWorkspace(Workspace* workspace) {
    for (Panel* panel : m_panels)
        panel->setWorkspace(workspace);
    disconnect(m_runWatch);
    if (!workspace)
        return;
    // A run that starts while editing brings the panels that show it.
    const RunController& run = workspace->run();
    m_runWatch = connect(&run, &RunController::changed, this, [this, &run, before = run.phase()]() mutable {
        const bool hasStarted =
            std::exchange(before, run.phase()) == RunPhase::Stopped && run.phase() != RunPhase::Stopped;
        if (hasStarted && m_mode == editMode)
            setMode(debugMode);
    });
}

void Workbench::setUnlocked(bool unlocked) {
    m_unlocked = unlocked;
    updateTitleBars();
}

/// A panel among others is named by its tab, and needs no title as well.
void Workbench::updateTitleBars() {
    for (QDockWidget* dock : m_docks) {
        const bool hasTab =
            !dock->isFloating() &&
            std::ranges::any_of(tabifiedDockWidgets(dock), [](const QDockWidget* other) { return !other->isHidden(); });
        const bool hidesTitle = hasTab && !m_unlocked;
        if (QWidget* old = dock->titleBarWidget(); hidesTitle != (old != nullptr)) {
            dock->setTitleBarWidget(hidesTitle ? new SizedFrame(nullptr, {0, 0}) : nullptr);
            delete old;
        }
    }
    for (QTabBar* bar : findChildren<QTabBar*>(Qt::FindDirectChildrenOnly)) {
        bar->setExpanding(false);
        bar->setDrawBase(false);
        bar->setElideMode(Qt::ElideNone);
    }
}

void Workbench::resetLayout() {
    // In a narrower window both side columns would leave the graph less than 60% of it, so they share one.
    constexpr int widthForTwoColumns = 1500;
    constexpr int firstTryHeight = 150;
    const bool sharesColumn = window()->width() < widthForTwoColumns;
    QMap<Qt::DockWidgetArea, QDockWidget*> firsts;
    for (QDockWidget* dock : m_docks)
        removeDockWidget(dock);
    for (QDockWidget* dock : m_docks) {
        const Qt::DockWidgetArea home = m_homes[dock];
        dock->setFloating(false);
        addDockWidget(sharesColumn && home == Qt::LeftDockWidgetArea ? Qt::RightDockWidgetArea : home, dock);
        // Where there is room, the answer stands under the inspector, so that both show the effect of an edit.
        if (dock == m_tryDock && !sharesColumn)
            continue;
        if (QDockWidget* first = firsts.value(home))
            tabifyDockWidget(first, dock);
        else
            firsts[home] = dock;
        dock->show();
    }
    for (QDockWidget* first : firsts) {
        first->raise();
        const Qt::DockWidgetArea area = dockWidgetArea(first);
        const bool isBelow = area == Qt::BottomDockWidgetArea;
        resizeDocks({first}, {isBelow ? firstSize(area).height() : firstSize(area).width()},
                    isBelow ? Qt::Vertical : Qt::Horizontal);
    }
    if (sharesColumn)
        resizeDocks({firsts[Qt::LeftDockWidgetArea], firsts[Qt::RightDockWidgetArea]}, {height() / 3, height() * 2 / 3},
                    Qt::Vertical);
    else
        resizeDocks({firsts[Qt::RightDockWidgetArea], m_tryDock}, {height() - firstTryHeight, firstTryHeight},
                    Qt::Vertical);
    m_closed.clear();
    setMode(m_mode.value_or(editMode));
}

/// For a panel that the stored layout is too old to know. It joins the others that belong where it does.
void Workbench::placeNewPanel(QDockWidget* dock) {
    const auto isAtHome = [this, dock](QDockWidget* other) { return dockWidgetArea(other) == m_homes[dock]; };
    const auto first = std::ranges::find_if(
        m_docks, [&](QDockWidget* other) { return m_homes[other] == m_homes[dock] && isAtHome(other); });
    if (dock != m_tryDock && first != m_docks.end() && *first != dock)
        tabifyDockWidget(*first, dock);
}

void Workbench::showEvent(QShowEvent*) {
    const std::optional<QByteArray> state = std::exchange(m_firstLayout, {});
    if (!state)
        return;
    if (!restoreState(*state)) {
        resetLayout();
        return;
    }
    for (QDockWidget* dock : m_docks) {
        if (!namesPanel(*state, dock->objectName()))
            placeNewPanel(dock);
        else if (dock->isHidden())
            m_closed.insert(dock);
    }
    if (m_mode)
        setMode(*m_mode);
    updateTitleBars();
}

} // namespace graft
