#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

/// Asks for the command's arguments and options, filled in from the selection, and tries it as they are typed. A
/// command that takes none starts at once.
void askAndPerform(Workspace& workspace, const Command& command, QWidget* parent);

} // namespace graft
