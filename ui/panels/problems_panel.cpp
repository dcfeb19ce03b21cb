#include "ui/panels/problems_panel.h"

#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include "ui/panels/verdict_bar.h"
#include "ui/workspace/revealing.h"

#include <QHeaderView>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace graft {
namespace {

constexpr int fixColumn = 3;

/// Gives a row the height of its wrapped text, which a tree does not do by itself.
class WrappingDelegate : public QStyledItemDelegate {
public:
    explicit WrappingDelegate(QTreeWidget* table) : QStyledItemDelegate(table), m_table(table) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const int width = m_table->columnWidth(index.column());
        const int height =
            option.fontMetrics.boundingRect(QRect(0, 0, width - 20, 0), Qt::TextWordWrap, index.data().toString())
                .height();
        return {width, std::min(height, 5 * option.fontMetrics.lineSpacing()) + 8};
    }

private:
    QTreeWidget* m_table;
};

} // namespace

ProblemsPanel::ProblemsPanel()
    : m_table(new QTreeWidget), m_empty(plainLabel("No problems.", "dim")), m_verdicts(new VerdictBar) {
    m_table->setObjectName("problems");
    m_table->setAccessibleName("Problems");
    m_table->setHeaderLabels({"", "Node", "Problem", "Fix"});
    m_table->header()->setStretchLastSection(false);
    m_table->header()->setSectionResizeMode(2, QHeaderView::Stretch);
    m_table->setColumnWidth(fixColumn, 180);
    m_table->setWordWrap(true);
    m_table->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    connect(m_table->header(), &QHeaderView::sectionResized, m_table, &QTreeWidget::doItemsLayout);
    m_table->setRootIsDecorated(false);
    m_table->setSelectionBehavior(QAbstractItemView::SelectItems);
    m_table->setItemDelegateForColumn(2, new WrappingDelegate(m_table));
    m_table->setColumnWidth(0, 92);
    m_table->setColumnWidth(1, 160);
    m_empty->setAlignment(Qt::AlignCenter);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(m_verdicts);
    column->addWidget(m_table, 1);
    column->addWidget(m_empty, 1);
    const auto goTo = [this](const QModelIndex& index) {
        if (std::cmp_greater_equal(index.row(), m_shown.size()))
            return;
        const Problem problem = m_shown[static_cast<std::size_t>(index.row())];
        // A fix is for the model that its problem was found in.
        if (index.column() == fixColumn && problem.fix.command && !workspace()->document().isAnalysing())
            workspace()->commands().perform(problem.fix.command(workspace()->model()));
        else {
            if (problem.node)
                reveal(*workspace(), problem.node);
            else
                reveal(*workspace(), problem.value);
        }
    };
    connect(m_table, &QTreeWidget::clicked, this, goTo);
    connect(m_table, &QTreeWidget::activated, this, goTo);
}

void ProblemsPanel::attach(Workspace& workspace) {
    watch(workspace.document(), &Document::analysed, [this] { refresh(); });
}

void ProblemsPanel::refresh() {
    constexpr std::size_t maxShown = 1000;

    m_table->clear();
    m_shown.clear();
    const std::span<const Problem> problems =
        workspace() ? workspace()->document().problems() : std::span<const Problem>();
    for (const Problem& problem : problems | std::views::take(maxShown)) {
        const Model& model = workspace()->model();
        if ((problem.node && !model.has(problem.node)) || (problem.value && !model.has(problem.value)))
            continue;
        m_shown.push_back(problem);
        const GraphId graph = graphOf(model, problem);
        const QString subject =
            toDisplayText(subjectOf(model, problem) + (graph == model.main() ? "" : " in " + graphPath(model, graph)));
        auto* item = new QTreeWidgetItem(m_table, {problem.isError() ? "● Error" : "▲ Warning", subject,
                                                   toDisplayText(problem.message), toDisplayText(problem.fix.label)});
        item->setForeground(fixColumn, Theme::current().accent);
        item->setToolTip(fixColumn, problem.fix.command ? asHtml(item->text(fixColumn)) : QString());
        item->setForeground(0, problem.isError() ? Theme::current().error : Theme::current().symbol);
        item->setToolTip(1, asHtml(subject));
        item->setToolTip(2, asHtml(item->text(2)));
    }
    if (problems.size() > maxShown)
        m_table->addTopLevelItem(new QTreeWidgetItem(
            {"", "", QString("and %1 more, which \"graft check\" lists").arg(problems.size() - maxShown)}));
    m_table->setVisible(!problems.empty());
    m_empty->setVisible(problems.empty());
    if (workspace())
        m_empty->setText(workspace()->document().hasAnalysis() ? "No problems." : "Checking…");
    else
        m_empty->clear();
    m_verdicts->setVisible(workspace() != nullptr);
    Q_EMIT countChanged(static_cast<int>(problems.size()));
}

} // namespace graft
