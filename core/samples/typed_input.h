#pragma once

#include "core/model/tensor.h"

namespace graft {

/// `16000`, `1, 2, 3`, `[[1, 2], [3, 4]]` or `int64[2,2] 1, 2, 3, 4`. A single element fills `usual`. A flat list takes
/// the shape `usual`, with the axis `free`, if there is one, as long as it needs. What fits neither keeps its own
/// shape.
Tensor typedTensor(std::string_view text, int type, const Dims& usual, std::optional<std::size_t> free);

} // namespace graft
