#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

/// Shows what the last try took from the companions, and lets the user overrule each setting or choose other files.
void editCompanionSettings(Workspace& workspace, QWidget* parent);

} // namespace graft
