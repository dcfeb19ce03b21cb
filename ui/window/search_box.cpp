#include "ui/window/search_box.h"

#include "core/base/spelling.h"
#include "core/base/text.h"
#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/two_sided_delegate.h"
#include "ui/workspace/revealing.h"

#include <QAction>
#include <QKeyEvent>
#include <QListWidget>

namespace graft {
namespace {

constexpr std::size_t maxResults = 300;

} // namespace

SearchBox::SearchBox(QWidget& window) : m_results(new QListWidget(&window)) {
    setObjectName("search");
    setAccessibleName("Search");
    setPlaceholderText("Find a node, value or command   Ctrl+K");
    setMinimumWidth(110);
    setMaximumWidth(330);
    m_results->setObjectName("searchResults");
    m_results->setProperty("role", "popup");
    m_results->setItemDelegate(new TwoSidedDelegate(m_results));
    m_results->setUniformItemSizes(true);
    m_results->setTextElideMode(Qt::ElideMiddle);
    // A click on a result leaves the focus in the field, whose loss closes the list.
    m_results->setFocusProxy(this);
    m_results->hide();
    connect(this, &QLineEdit::textEdited, this, &SearchBox::search);
    connect(m_results, &QListWidget::clicked, this, [this](const QModelIndex& index) { choose(index.row()); });
}

void SearchBox::setWorkspace(Workspace* workspace) {
    m_workspace = workspace;
    m_indexing.abandon();
    m_index.reset();
    m_results->hide();
    setEnabled(workspace != nullptr);
}

bool SearchBox::hasIndex() const {
    return m_index && m_indexedRevision == m_workspace->document().editor().revision();
}

/// It is mostly ready before the first key.
void SearchBox::focusInEvent(QFocusEvent* event) {
    QLineEdit::focusInEvent(event);
    if (!m_workspace || hasIndex())
        return;
    m_indexing.start([model = m_workspace->model()](const Progress&) { return NameSearch(model); },
                     [this, revision = m_workspace->document().editor().revision()](NameSearch index) {
                         m_index = std::move(index);
                         m_indexedRevision = revision;
                     },
                     [](const std::exception&) {});
}

void SearchBox::findMatches(const std::string& wanted) {
    if (!m_index || !hasIndex()) {
        m_indexing.abandon();
        m_index.emplace(m_workspace->model());
        m_indexedRevision = m_workspace->document().editor().revision();
    }
    const NameSearch::Result result = m_index->find(wanted);
    m_found = result.hits.size();
    std::array<std::size_t, NameSearch::noMatch> seen{};
    for (const NameSearch::Hit& hit : result.hits) {
        if (hit.node)
            m_nodes.push_back(hit.node);
        if (++seen.at(hit.rank) <= maxResults)
            m_matches.push_back({hit.rank, hit.node, hit.value});
    }
    const std::string wantedCommand = withAmericanSpelling(wanted);
    const auto offer = [&](std::string_view name, Match match) {
        match.rank = NameSearch::rankOf(lowerCase(name), match.command ? wantedCommand : wanted);
        if (match.rank == NameSearch::noMatch)
            return;
        match.rank = std::min(match.rank, 1);
        m_matches.push_back(std::move(match));
        ++m_found;
    };
    QList<QAction*> commands(m_commands.begin(), m_commands.end());
    // "Debug panel" before "Show Debug", which would hide it.
    std::ranges::stable_partition(commands, [start = QString::fromStdString(wanted)](const QAction* command) {
        return command->iconText().startsWith(start, Qt::CaseInsensitive);
    });
    for (QAction* command : commands)
        if (command->isEnabled())
            offer((command->iconText() + "  " + command->property("command").toString()).trimmed().toStdString(),
                  {.command = command});
    if (const Scene* scene = m_workspace->scene())
        for (const GroupId id : scene->lens().grouping().inOrder())
            offer(scene->lens().grouping().group(id).name, {.group = id});
    std::ranges::stable_sort(
        m_matches, {}, [](const Match& match) { return std::pair(match.rank, match.rank > 0 && !match.command); });
    m_matches.resize(std::min(m_matches.size(), maxResults));

    std::vector<Match> wholes;
    for (const auto& [op, count] : result.ops)
        if (count > 1)
            wholes.push_back({.op = op, .count = count});
    if (m_nodes.size() > 1 && !std::ranges::contains(wholes, m_nodes.size(), &Match::count))
        wholes.insert(wholes.begin(), {.count = m_nodes.size()});
    // After the best match, which Enter goes to.
    m_matches.insert_range(m_matches.begin() + (m_matches.empty() ? 0 : 1), wholes | std::views::take(6));
}

void SearchBox::addRow(const Match& match) {
    auto* item = new QListWidgetItem(m_results);
    if (match.command) {
        item->setText(match.command->iconText());
        item->setData(TwoSidedDelegate::Detail,
                      "command  " + match.command->shortcut().toString(QKeySequence::NativeText));
        return;
    }
    if (match.count > 0) {
        item->setText(toDisplayText(
            formatted("Select all {}", counted(match.count, match.op.empty() ? "matching node" : match.op + " node"))));
        item->setData(TwoSidedDelegate::Detail, match.count == m_nodes.size() ? "Ctrl+Enter" : "op type");
        return;
    }
    if (match.group) {
        item->setText(toDisplayText(m_workspace->scene()->lens().grouping().group(match.group).key));
        item->setData(TwoSidedDelegate::Detail, "group");
        return;
    }
    const Model& model = m_workspace->model();
    const GraphId graph = match.node ? model.node(match.node).graph : model.value(match.value).graph;
    const std::string where = graph == model.main() ? "" : " in " + graphPath(model, graph);
    if (match.node) {
        const Node& node = model.node(match.node);
        item->setText(toDisplayText(node.name().empty() ? nodeReference(model, match.node) : node.name()));
        item->setData(TwoSidedDelegate::Detail, toDisplayText(node.opType() + where));
        item->setData(TwoSidedDelegate::Accent, Theme::current().colourOf(opKind(node.opType())));
    } else {
        item->setText(toDisplayText(model.value(match.value).name));
        item->setData(TwoSidedDelegate::Detail,
                      toDisplayText((model.value(match.value).isWeight() ? "weight" : "value") + where));
    }
}

void SearchBox::search() {
    m_matches.clear();
    m_nodes.clear();
    m_results->clear();
    const std::string wanted = lowerCase(text().trimmed().toStdString());
    m_results->setVisible(m_workspace && !wanted.empty());
    if (m_results->isHidden())
        return;
    findMatches(wanted);
    const std::size_t found = m_found;
    for (const Match& match : m_matches)
        addRow(match);
    if (found == 0 || found > maxResults) {
        auto* note = new QListWidgetItem(
            found == 0 ? "Nothing matches." : QString("%1 more. Type on to narrow them down.").arg(found - maxResults),
            m_results);
        note->setFlags(Qt::NoItemFlags);
        note->setData(Qt::ForegroundRole, Theme::current().dim);
    }
    m_results->setCurrentRow(found == 0 ? -1 : 0);
    const QPoint corner = mapTo(m_results->parentWidget(), rect().bottomRight());
    const QSize size(std::min(560, corner.x()), std::min(m_results->count(), 14) * m_results->sizeHintForRow(0) + 4);
    m_results->setGeometry({corner + QPoint(-size.width(), 5), size});
    m_results->raise();
}

void SearchBox::choose(int row) {
    if (row < 0 || std::cmp_greater_equal(row, m_matches.size()) || !m_workspace)
        return;
    const Match match = m_matches[static_cast<std::size_t>(row)];
    m_results->hide();
    Q_EMIT finished();
    if (match.command) {
        clear();
        match.command->trigger();
    } else if (match.count > 0) {
        selectAllOf(match.op);
    } else if (match.group) {
        reveal(*m_workspace, match.group);
    } else if (match.node) {
        reveal(*m_workspace, match.node);
    } else {
        reveal(*m_workspace, match.value);
    }
}

void SearchBox::selectAllOf(const std::string& op) {
    std::vector<NodeId> nodes = m_nodes;
    std::erase_if(nodes, [&](NodeId id) {
        return !m_workspace->model().has(id) || (!op.empty() && m_workspace->model().node(id).opType() != op);
    });
    Q_EMIT finished();
    revealNodes(*m_workspace, nodes);
}

void SearchBox::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool confirms = key == Qt::Key_Return || key == Qt::Key_Enter;
    int step = 0;
    if (key == Qt::Key_Down)
        step = 1;
    else if (key == Qt::Key_Up)
        step = -1;
    if (key == Qt::Key_Escape)
        Q_EMIT finished();
    else if ((confirms || step != 0) && m_results->isHidden())
        search();
    else if (confirms && event->modifiers().testFlag(Qt::ControlModifier))
        selectAllOf({});
    else if (confirms)
        choose(m_results->currentRow());
    else if (step != 0 && !m_matches.empty())
        m_results->setCurrentRow(std::clamp(m_results->currentRow() + step, 0, static_cast<int>(m_matches.size()) - 1));
    else
        QLineEdit::keyPressEvent(event);
}

void SearchBox::focusOutEvent(QFocusEvent* event) {
    m_results->hide();
    QLineEdit::focusOutEvent(event);
}

} // namespace graft
