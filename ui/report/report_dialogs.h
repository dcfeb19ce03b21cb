#pragma once

class QWidget;

namespace graft {

class Workspace;

// Each asks for a file, and writes the last result into it as an HTML page, in the background. There must be a result.

void exportProfileReport(Workspace& workspace, QWidget* parent);
void exportComparisonReport(Workspace& workspace, QWidget* parent);
void exportQuantizeReport(Workspace& workspace, QWidget* parent);

} // namespace graft
