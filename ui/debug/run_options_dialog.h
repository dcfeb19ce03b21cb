#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

/// The runtime's options, the memory for values, and how images become inputs.
void editRunOptions(Workspace& workspace, QWidget* parent);

} // namespace graft
