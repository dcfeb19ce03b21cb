#pragma once

#include "core/compare/comparison.h"

namespace graft {

/// A small fault may pass the tolerance only many modules later. This names the module at which the error grew most,
/// if that lies before the first divergence. It is empty otherwise.
std::string earlierOnsetSentence(const Comparison& comparison);

} // namespace graft
