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
    /// The way to the block that is shown alone, with a stepper at the layer that repeats.
    void addBlocks();
    void addStepper(const QString& sign, const QString& help, int steps);

    Workspace& m_workspace;
};

} // namespace graft
