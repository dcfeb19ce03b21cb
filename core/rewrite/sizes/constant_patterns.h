#pragma once

// Patterns in a constant that an exporter computed from the sizes, and that go on in one way at any other size.

#include "core/rewrite/sizes/size_trace.h"

namespace graft {

/// Writes a constant at the new sizes. Empty if it has no pattern.
using PatternWriter = std::function<ValueId(SizeWriter&)>;

/// A constant along whose `axes` the elements differ. Those are to get the `sizes`, and all other axes stay.
struct VaryingConstant {
    Tensor tensor;
    std::vector<std::size_t> axes;
    /// One for each axis of the tensor.
    Formulas sizes;
};

/// One number on one side of the diagonal and another on the other, as a causal mask has.
PatternWriter trianglePattern(const VaryingConstant& constant);

/// Positions times a whole stride, as the grids and anchors of detectors have. With `mayBeScaled` also positions that
/// run from -1 or 0 to 1 at any size.
PatternWriter gridPattern(const VaryingConstant& constant, bool mayBeScaled);

/// Sines and cosines of the position, as sinusoidal and rotary embeddings have. The frequencies of cosines are read
/// from their sines, which may be in another constant of `model`.
PatternWriter wavePattern(const VaryingConstant& constant, const Model& model);

} // namespace graft
