#include "ui/panels/problems_panel.h"

#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QHeaderView>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace graft {

ProblemsPanel::ProblemsPanel() : m_table(new QTreeWidget), m_empty(plainLabel("No problems.", "dim")) {
    m_table->setObjectName("problems");
    m_table->setAccessibleName("Problems");
    m_table->setHeaderLabels({"", "Node", "Problem"});
    m_table->setRootIsDecorated(false);
    m_table->setUniformRowHeights(true);
    m_table->setColumnWidth(0, 92);
    m_table->setColumnWidth(1, 190);
    m_empty->setAlignment(Qt::AlignCenter);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(m_table);
    column->addWidget(m_empty);
    const auto goTo = [this](const QModelIndex& index) {
        if (std::cmp_greater_equal(index.row(), m_shown.size()))
            return;
        const Problem problem = m_shown[static_cast<std::size_t>(index.row())];
        problem.node ? workspace()->reveal(problem.node) : workspace()->reveal(problem.value);
    };
    connect(m_table, &QTreeWidget::clicked, this, goTo);
    connect(m_table, &QTreeWidget::activated, this, goTo);
}

void ProblemsPanel::attach(Workspace& workspace) {
    watch(workspace.document(), &Document::analysed, [this] { refresh(); });
}

void ProblemsPanel::refresh() {
    constexpr std::size_t mostShown = 1000;
    m_table->clear();
    m_shown.clear();
    const std::span<const Problem> problems =
        workspace() ? workspace()->document().problems() : std::span<const Problem>();
    for (const Problem& problem : problems | std::views::take(mostShown)) {
        const Model& model = workspace()->model();
        if ((problem.node && !model.has(problem.node)) || (problem.value && !model.has(problem.value)))
            continue;
        m_shown.push_back(problem);
        const GraphId graph = graphOf(model, problem);
        const QString subject =
            shown(subjectOf(model, problem) + (graph == model.main() ? "" : " in " + graphPath(model, graph)));
        auto* item = new QTreeWidgetItem(
            m_table, {problem.isError() ? "● Error" : "▲ Warning", subject, shown(problem.message)});
        item->setForeground(0, problem.isError() ? Theme::current().error : Theme::current().symbol);
        item->setToolTip(1, asHtml(subject));
        item->setToolTip(2, asHtml(item->text(2)));
    }
    if (problems.size() > mostShown)
        m_table->addTopLevelItem(new QTreeWidgetItem(
            {"", "", QString("and %1 more, which \"graft check\" lists").arg(problems.size() - mostShown)}));
    m_table->setVisible(!problems.empty());
    m_empty->setVisible(problems.empty());
    Q_EMIT countChanged(static_cast<int>(problems.size()));
}

} // namespace graft
