#pragma once

#include "core/samples/inputs.h"

namespace graft {

/// For some axes of a tensor, what each index along them stands for.
using AxisNames = std::map<std::size_t, std::vector<std::string>>;

/// The axes of a value that run along the tokens of the text in `spec`, or along the vocabulary. `type` is the inferred
/// one, and may be null. Empty if `spec` has no text.
AxisNames tokenAxesOf(const Model& model, const onnx::TypeProto* type, const Dims& dims, const InputSpec& spec);

} // namespace graft
