#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

/// Asks for a file, and writes `area` of the scene into it in the background. An empty area stands for the whole graph.
void askAndExportPicture(Workspace& workspace, const QRectF& area, QWidget* parent);

} // namespace graft
