#pragma once

#include "core/model/tensor.h"

namespace graft {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// NumPy's format, in either byte order and in C or Fortran order. `name` is for messages.
Tensor parseNpy(std::string_view bytes, const std::string& name);
/// Throws for element types that NumPy lacks.
std::string toNpy(const Tensor& tensor, const std::string& name);

void writeNpz(const std::filesystem::path& path, const NamedTensors& tensors);

} // namespace graft
