#pragma once

#include "ui/workspace/workspace.h"

namespace graft {

/// Whether the node's op is unknown, or one that the user declared.
bool canDeclare(const Model& model, NodeId id);
/// Opens a dialog to write the declaration in. What the user accepts is kept in the settings folder.
void declareOpOf(Workspace& workspace, NodeId id, QWidget* parent);

} // namespace graft
