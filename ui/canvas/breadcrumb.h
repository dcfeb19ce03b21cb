#pragma once

#include <QWidget>

namespace graft {

class Workspace;

/// The way from the main graph to the one in view. Each part leads back there.
class Breadcrumb : public QWidget {
public:
    Breadcrumb(Workspace& workspace, QWidget* parent);

private:
    void rebuild();

    Workspace& m_workspace;
};

} // namespace graft
