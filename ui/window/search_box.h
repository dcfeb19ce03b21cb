#pragma once

#include "core/model/name_search.h"
#include "ui/workspace/workspace.h"

#include <QLineEdit>
#include <QPointer>

class QListWidget;

namespace graft {

/// Finds nodes and values in every graph of the model, and the window's commands.
class SearchBox : public QLineEdit {
    Q_OBJECT

public:
    /// The results are listed over `window`.
    explicit SearchBox(QWidget& window);

    QSize sizeHint() const override { return {minimumWidth(), QLineEdit::sizeHint().height()}; }
    void setWorkspace(Workspace* workspace);
    void setCommands(QList<QAction*> commands) { m_commands = std::move(commands); }

Q_SIGNALS:
    /// The user has chosen a result or given up, and the focus should go back.
    void finished();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    /// A node, a value, a group, a command, or `count` nodes: those of `op`, or all that match.
    struct Match {
        int rank = 0;
        NodeId node;
        ValueId value;
        GroupId group;
        QAction* command = nullptr;
        std::string op;
        std::size_t count = 0;
    };

    bool hasIndex() const;
    void search();
    void findMatches(const std::string& wanted);
    void addRow(const Match& match);
    void choose(int row);
    void selectAllOf(const std::string& op);

    QPointer<Workspace> m_workspace;
    QList<QAction*> m_commands;
    /// Those that are listed.
    std::vector<Match> m_matches;
    std::size_t m_found = 0;
    /// All that match.
    std::vector<NodeId> m_nodes;
    QListWidget* m_results;
    std::optional<NameSearch> m_index;
    std::uint64_t m_indexedRevision = 0;
    JobThread m_indexing;
};

} // namespace graft
