#pragma once

#include "ui/workspace/workspace.h"

namespace graft {

/// The selected nodes with the weights and functions that they need. Other programs get ONNX text. False, after a
/// notice, if they cannot be copied.
bool copySelection(Workspace& workspace);
/// What this Graft copied, or else ONNX text: a model, a function or bare nodes.
void pasteInto(Workspace& workspace);

} // namespace graft
