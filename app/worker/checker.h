#pragma once

#include <string>

namespace graft {

/// Throws what ONNX's checker has against a serialized model.
void runChecker(const std::string& model);

} // namespace graft
