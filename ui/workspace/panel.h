#pragma once

#include "ui/workspace/workspace.h"

#include <QPointer>
#include <QWidget>

namespace graft {

/// A widget that shows whichever workspace is in front.
class Panel : public QWidget {
    Q_OBJECT

public:
    /// Null if no model is in front. Panels inside this one follow.
    void setWorkspace(Workspace* workspace);

Q_SIGNALS:
    /// It has something new that the user asked for or must see.
    void wantsToBeSeen();

protected:
    Workspace* workspace() const { return m_workspace; }

    /// Connects to the new workspace, if there is one, with watch().
    virtual void attach(Workspace& workspace) = 0;
    /// Shows the workspace, or its absence, from scratch.
    virtual void refresh() = 0;

    /// A connection that ends when another workspace comes to the front.
    template <class Sender, class Signal, class Slot>
    void watch(Sender& sender, Signal signal, Slot slot) {
        connect(&sender, signal, m_watcher.get(), std::move(slot));
    }

private:
    QPointer<Workspace> m_workspace;
    std::unique_ptr<QObject> m_watcher;
};

} // namespace graft
