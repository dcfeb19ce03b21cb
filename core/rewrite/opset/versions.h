#pragma once

#include "core/surgery/rewrite.h"

namespace graft {

/// Converts every graph that imports the domain, and expands the ops that `opset` lacks. Throws, naming a node, if one
/// has no form there.
void setOpset(Rewrite& work, const std::string& domain, int opset);
/// Throws if the model uses what that version lacks.
void setIrVersion(Rewrite& work, int version);
/// With a note, if the model's is lower.
void raiseIrVersion(Rewrite& work, int version);
/// From IR 4 on a weight need not be an input, and one that is may be overridden by the caller.
void takeWeightsOutOfInputs(Rewrite& work);
/// The first that came with this opset of the default domain.
int irVersionFor(int opset);

} // namespace graft
