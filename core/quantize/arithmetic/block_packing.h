#pragma once

#include "core/model/tensor.h"
#include "core/quantize/arithmetic/weight_rounding.h"

namespace graft {

// The inputs of ONNX Runtime's MatMulNBits. Its codes are unsigned, so those of a grid with no zero point are moved up
// by half of the range, which is the op's default zero point. Of two codes in a byte, the earlier has the lower bits.

/// Of the shape [rows, blocks, bytes of a block]. The last block of a row is filled up with its zero point.
Tensor packedCodes(const RoundedWeight& weight, const WeightGrid& grid, int bits);
/// Of the shape [rows, bytes]. Each row starts with a new byte.
Tensor packedZeroPoints(const RoundedWeight& weight, const WeightGrid& grid, int bits);

} // namespace graft
