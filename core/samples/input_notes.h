#pragma once

#include "core/samples/inputs.h"

namespace graft {

/// Sentences for the user: how what was given was adapted, which inputs were derived, and which were made up.
std::vector<std::string> inputNotes(const Model& model, const Inputs& inputs);

/// "Made up: x. Derived: position_ids and 2 others." Empty if all were given.
std::string inputSummary(const Model& model, const Inputs& inputs);

} // namespace graft
