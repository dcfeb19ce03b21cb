#include "ui/debug/debug_panel.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "ui/commands/exporting.h"
#include "ui/debug/value_actions.h"
#include "ui/look/display_text.h"
#include "ui/look/eliding.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/workspace/revealing.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QShortcut>
#include <QSplitter>
#include <QTreeWidget>

namespace graft {

namespace {

/// `onChosen` and `onRemoved` are given the index of the id that a row stands for.
QTreeWidget* listOf(const QStringList& headings, const std::function<void(std::uint32_t)>& onChosen,
                    const std::function<void(std::uint32_t)>& onRemoved = {}) {
    auto* list = new QTreeWidget;
    list->setObjectName(headings.front());
    list->setAccessibleName(headings.front());
    list->setHeaderLabels(headings);
    list->setRootIsDecorated(false);
    list->setTextElideMode(Qt::ElideRight);
    list->setItemDelegate(new ElidingDelegate(list));
    list->setMinimumHeight(50);
    list->header()->setSectionResizeMode(QHeaderView::Stretch);
    const auto told = [list](const std::function<void(std::uint32_t)>& tell) {
        return [list, tell] {
            if (const QVariant index = list->currentIndex().siblingAtColumn(0).data(Qt::UserRole); index.isValid())
                tell(index.toUInt());
        };
    };
    QObject::connect(list, &QTreeWidget::clicked, list, told(onChosen), Qt::QueuedConnection);
    QObject::connect(list, &QTreeWidget::activated, list, told(onChosen), Qt::QueuedConnection);
    if (onRemoved) {
        new QShortcut(QKeySequence::Delete, list, told(onRemoved), Qt::WidgetShortcut);
        list->setContextMenuPolicy(Qt::ActionsContextMenu);
        list->addAction("Remove", list, told(onRemoved));
    }
    return list;
}

QTreeWidgetItem* addRow(QTreeWidget& list, const QStringList& texts, std::uint32_t index) {
    auto* item = new QTreeWidgetItem(&list, texts);
    item->setData(0, Qt::UserRole, index);
    for (int column = 0; column < texts.size(); ++column)
        item->setToolTip(column, asHtml(texts[column]));
    return item;
}

void hintIfEmpty(QTreeWidget& list, const QString& hint) {
    if (list.topLevelItemCount() > 0)
        return;
    auto* item = new QTreeWidgetItem(&list, {hint});
    item->setFlags(Qt::NoItemFlags);
    item->setFirstColumnSpanned(true);
    item->setForeground(0, Theme::current().dim);
}

} // namespace

DebugPanel::DebugPanel()
    : m_failureRow(new QWidget),
      m_failure(plainLabel({}, "error")),
      m_reproduce(linkButton("Save reproducer…",
                             [this] { exportReproducer(*workspace(), workspace()->run().currentNode(), window()); })),
      m_stack(listOf({"Call stack"}, [this](std::uint32_t index) { reveal(*workspace(), NodeId{index}); })),
      m_bound(new QLineEdit),
      m_ops(new QLineEdit),
      m_breakpoints(listOf(
          {"Breakpoints"}, [this](std::uint32_t index) { reveal(*workspace(), NodeId{index}); },
          [this](std::uint32_t index) {
              workspace()->runSetup().changeSettings(
                  [index](RunSettings& settings) { settings.breakpoints.nodes.erase({index}); });
          })),
      m_watches(listOf(
          {"Watch", "Value"}, [this](std::uint32_t index) { workspace()->shownValue().show({{index}}, {index}, true); },
          [this](std::uint32_t index) { toggleWatch(*workspace(), {index}); })) {
    setProperty("wantedHeight", 220);
    m_failure->setObjectName("runFailure");
    m_watches->header()->setSectionResizeMode(0, QHeaderView::Interactive);
    m_watches->setColumnWidth(0, 120);
    auto* failure = new QHBoxLayout(m_failureRow);
    failure->setContentsMargins(12, 6, 12, 2);
    failure->addWidget(m_failure, 1);
    failure->addWidget(m_reproduce);
    auto* columns = new QSplitter;
    for (QWidget* part : std::initializer_list<QWidget*>{m_stack, conditionsColumn(), m_watches})
        columns->addWidget(part);
    columns->setSizes({3000, 3000, 4000});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(m_failureRow);
    column->addWidget(columns, 1);
}

QWidget* DebugPanel::conditionsColumn() {
    auto* checks = new QHBoxLayout;
    for (const auto& [text, help, condition] :
         {std::tuple("NaN", "Pause at the first node that gives a NaN", &Breakpoints::onNan),
          std::tuple("Inf", "Pause at the first node that gives an infinity", &Breakpoints::onInf),
          std::tuple("fp16 overflow", "Pause at the first value that float16 could not hold",
                     &Breakpoints::onHalfOverflow)}) {
        auto* check = m_conditions.emplace_back(new QCheckBox(text), condition).first;
        check->setObjectName(QString("Break on ") + text);
        check->setToolTip(help);
        checks->addWidget(check);
        connect(check, &QCheckBox::clicked, this, &DebugPanel::takeConditions);
    }
    checks->addStretch();
    auto* fields = new QHBoxLayout;
    for (const auto& [field, name, help] :
         {std::tuple(m_bound, "Beyond ±", "Pause at the first value that has an element further from 0 than this"),
          std::tuple(m_ops, "Op types", "Pause after each node of these types, such as Softmax, Div")}) {
        field->setObjectName(name);
        field->setAccessibleName(name);
        field->setPlaceholderText(name);
        field->setToolTip(help);
        fields->addWidget(field);
        connect(field, &QLineEdit::editingFinished, this, &DebugPanel::takeConditions);
    }
    auto* part = new QWidget;
    auto* column = new QVBoxLayout(part);
    column->setContentsMargins(6, 0, 6, 6);
    column->setSpacing(6);
    column->addWidget(m_breakpoints, 1);
    column->addLayout(checks);
    column->addLayout(fields);
    return part;
}

void DebugPanel::attach(Workspace& workspace) {
    watch(workspace.run(), &RunController::changed, [this] {
        showStack();
        showWatches();
    });
    watch(workspace.document(), &Document::changed, [this] { refresh(); });
    watch(workspace.runSetup(), &RunSetup::changed,
          [this, &workspace, watches = workspace.runSetup().settings().watches.size()]() mutable {
              const std::size_t now = workspace.runSetup().settings().watches.size();
              if (std::exchange(watches, now) < now)
                  Q_EMIT wantsToBeSeen();
              refresh();
          });
    watch(workspace.run(), &RunController::arrived, [this, &workspace, wasInside = false]() mutable {
        const bool isInside = workspace.run().pause().stack.size() > 1;
        if (std::exchange(wasInside, isInside) < isInside || workspace.run().phase() == RunPhase::Failed)
            Q_EMIT wantsToBeSeen();
    });
}

void DebugPanel::showEvent(QShowEvent*) {
    refresh();
}

void DebugPanel::refresh() {
    setEnabled(workspace() != nullptr);
    showStack();
    showBreakpoints();
    showWatches();
}

void DebugPanel::takeConditions() {
    if (!workspace())
        return;
    try {
        workspace()->runSetup().changeSettings([this](RunSettings& settings) {
            Breakpoints& breakpoints = settings.breakpoints = {.nodes = settings.breakpoints.nodes};
            for (const auto& [check, condition] : m_conditions)
                breakpoints.*condition = check->isChecked();
            if (!m_bound->text().trimmed().isEmpty())
                breakpoints.add(workspace()->model(), "bound=" + m_bound->text().toStdString());
            for (const QString& op : m_ops->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts))
                breakpoints.ops.insert(op.toStdString());
        });
    } catch (const Error&) {
        Q_EMIT workspace()->notice("The bound must be a number that is not negative, such as 1e4.", true);
        showBreakpoints();
    }
}

namespace {

/// "then_branch", or "iteration 3 of 10".
std::string levelText(const Model& model, const Pause::Level& level) {
    const Graph& graph = model.graph(level.graph);
    if (!level.iteration)
        return graph.owner ? graph.attribute : graphPath(model, level.graph);
    // Exporters write a huge count for a loop that only its condition ends.
    const std::int64_t count = level.iterations.value_or(INT64_MAX);
    if (count >= INT32_MAX)
        return formatted("iteration {}", *level.iteration);
    return formatted("iteration {} of {}", *level.iteration, count);
}

} // namespace

void DebugPanel::showStack() {
    m_stack->clear();
    const bool hasFailed = workspace() && workspace()->run().phase() == RunPhase::Failed;
    m_failureRow->setVisible(hasFailed);
    if (!workspace() || !isVisible())
        return;
    const RunController& run = workspace()->run();
    const Model& model = workspace()->model();
    m_failure->setText(hasFailed ? run.status() : QString());
    m_reproduce->setVisible(static_cast<bool>(run.currentNode()));
    if (run.currentNode()) {
        for (const Pause::Level& level : run.pause().stack | std::views::reverse) {
            if (model.has(level.node) && model.has(level.graph))
                addRow(*m_stack,
                       {toDisplayText(formatted("{}: {}", levelText(model, level), describe(model, level.node)))},
                       level.node.index);
        }
    }
    hintIfEmpty(*m_stack, "F10 steps, and F11 steps into");
}

void DebugPanel::showBreakpoints() {
    m_breakpoints->clear();
    if (!workspace())
        return;
    const Breakpoints& breakpoints = workspace()->runSetup().settings().breakpoints;
    for (const auto& [check, condition] : m_conditions)
        check->setChecked(breakpoints.*condition);
    m_bound->setText(breakpoints.bound ? toDisplayText(formatted("{}", *breakpoints.bound)) : QString());
    m_ops->setText(toDisplayText(joined(breakpoints.ops, ", ")));
    for (const NodeId id : breakpoints.nodes)
        if (workspace()->model().has(id))
            addRow(*m_breakpoints, {toDisplayText(describe(workspace()->model(), id))}, id.index);
    hintIfEmpty(*m_breakpoints, "F9 sets one on a node");
}

void DebugPanel::showWatches() {
    const int current = m_watches->currentIndex().row();
    m_watches->clear();
    if (!workspace() || !isVisible())
        return;
    for (const ValueId id : workspace()->runSetup().settings().watches) {
        if (!workspace()->model().has(id))
            continue;
        const SeenValue& seen = workspace()->run().seen()[id];
        const Theme& theme = Theme::current();
        QString text = "not computed yet";
        QColor colour = theme.dim;
        if (seen.summary) {
            text = toDisplayText(
                formatted("{}{}  {}", seen.isStale ? "stale: " : "", seen.summary->text(), seen.summary->type));
            if (!seen.isStale)
                colour = seen.summary->statistics.nans > 0 ? theme.error : theme.value;
        }
        addRow(*m_watches, {toDisplayText(workspace()->model().value(id).name), text}, id.index)
            ->setForeground(1, colour);
    }
    m_watches->setCurrentItem(m_watches->topLevelItem(current));
    hintIfEmpty(*m_watches, "W watches the selected edge or node");
}

} // namespace graft
