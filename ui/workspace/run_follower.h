#pragma once

#include "core/model/ids.h"

#include <QObject>

namespace graft {

class Workspace;

/// Takes the view to where the run stands, and chooses the value that the viewers show: that of the run's node, of the
/// selection, or of the model's outputs.
class RunFollower : public QObject {
    Q_OBJECT

public:
    explicit RunFollower(Workspace& workspace);

    /// Has the viewers show this value, and the run compute it if need be.
    void requestValue(ValueId id);

Q_SIGNALS:
    /// The user asked to see the data of a weight, or of a value of the run.
    void valueRequested();

private:
    std::vector<NodeId> foldedWith(NodeId id) const;
    void followRun(bool inGroup);
    std::vector<ValueId> valuesAtSelection() const;
    void showSelectedValue();

    Workspace& m_workspace;
    /// What is worth seeing of the node that the run stands at.
    ValueId m_runValue;
};

} // namespace graft
