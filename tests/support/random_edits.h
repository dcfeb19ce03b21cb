#pragma once

#include "core/edit/command.h"

namespace graft::testing {

/// Models to edit: the sample, one with a loop, nested calls and shape arithmetic, and one with every structural fault.
const std::vector<Model>& modelsToEdit();

/// Any command of the table on any graph, with arguments from the model. Many will be refused.
Words randomCommand(const Model& model, std::uint32_t seed);

} // namespace graft::testing
