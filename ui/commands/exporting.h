#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

// Each asks for a file, and leaves the open model and its name as they are.

void exportModel(Workspace& workspace, QWidget* parent);
void exportWeight(Workspace& workspace, ValueId id, QWidget* parent);
/// `datum` is all or a part of the value.
void exportDatum(Workspace& workspace, ValueId id, const Datum& datum, QWidget* parent);
void exportReproducer(Workspace& workspace, NodeId id, QWidget* parent);
void saveRecipe(Workspace& workspace, QWidget* parent);
void chooseAndApplyRecipe(Workspace& workspace, QWidget* parent);

} // namespace graft
