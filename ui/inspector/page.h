#pragma once

#include "ui/workspace/workspace.h"

#include <QWidget>

class QGridLayout;

namespace graft {

/// One page of the inspector: rows of a name and an editor, under headings.
class Page : public QWidget {
public:
    explicit Page(Workspace& workspace);

    Workspace& workspace() const { return m_workspace; }

    void addTitle(const QString& title, const QString& detail);
    void addSection(const QString& heading);
    void addWide(QWidget* widget);
    void addRow(const QString& name, QWidget* editor, const QString& help = {}, QWidget* after = nullptr);
    void addText(const QString& name, const QString& text);
    /// The value's type, and what the run made of it. Both follow without the page being rebuilt.
    void addValueFacts(ValueId id);
    void addProblems(const std::function<bool(const Problem&)>& concerns);
    /// Runs `update` now, and whenever shapes, problems or the run change.
    void keepUpdated(const std::function<void()>& update);

private:
    Workspace& m_workspace;
    QGridLayout* m_grid;
};

/// Sections that hide while they have nothing to show.
void addRequirements(Page& page, const std::function<std::vector<Requirement>()>& requirements);
/// Of nodes of one graph; with none, of the model.
void addCosts(Page& page, const std::vector<NodeId>& nodes);

void describeModel(Page& page);
void describeGroup(Page& page, GroupId id);
void describeNode(Page& page, NodeId id);
void describeValue(Page& page, ValueId id);

} // namespace graft
