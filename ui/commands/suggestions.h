#pragma once

#include "core/edit/command.h"
#include "ui/workspace/workspace.h"

namespace graft {

// What the window can tell of a command's arguments before the user types them.

/// "Set the batch", from the command's place in the menus.
QString titleOf(const Command& command);
/// Whether the first node or value that the command takes is what is selected.
bool concernsSelection(Workspace& workspace, const Command& command);
/// For each parameter, the words that it starts with. Throws if the selection has no form as text.
std::vector<Words> firstArguments(Workspace& workspace, const Command& command);
/// What may stand for the parameter in the graph in view.
QStringList namesFor(Workspace& workspace, const Parameter& parameter);
/// What helps to choose among those: the op of a node, or the type of a value.
QString detailOfName(Workspace& workspace, const Parameter& parameter, const QString& name);

/// The selected constant, or the largest that the selected node reads.
ValueId selectedWeight(Workspace& workspace);

} // namespace graft
