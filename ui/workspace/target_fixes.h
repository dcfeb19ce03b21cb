#pragma once

#include "ui/workspace/workspace.h"

namespace graft {

/// Applies all that mends a target's problems, as one step in the background. Sizes become those that the user has
/// chosen for runs, or is trying. `target` is a built-in name or a file.
void applyTargetFixes(Workspace& workspace, const std::string& target);

} // namespace graft
