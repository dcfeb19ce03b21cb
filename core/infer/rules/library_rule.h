#pragma once

#include "core/infer/rules/op_inference.h"

namespace graft {

/// The outputs by libonnx's rule for the op, or by the body that defines it. Throws Error if the node is wrong, and
/// survives a rule that crashes.
Facts applyLibraryRule(const RuleCall& call);

/// Without libonnx's "[ShapeInferenceError]" and the like.
std::string plainMessage(std::string_view message);

} // namespace graft
