#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

void askToSweep(Workspace& workspace, QWidget* parent);
void openOptimised(Workspace& workspace, QWidget* parent);
void exportProfile(Workspace& workspace, QWidget* parent);
void exportTrace(Workspace& workspace, QWidget* parent);
void chooseAndImportProfile(Workspace& workspace, QWidget* parent);

void chooseEngine(Workspace& workspace, Engine::Kind kind);
/// Has oneDNN run these nodes and those inside them, or with none, all.
void confineEngine(Workspace& workspace, std::vector<NodeId> nodes);

} // namespace graft
