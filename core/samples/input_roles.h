#pragma once

#include "core/infer/shapes.h"

namespace graft {

/// What the graph does with an input, as far as that tells which numbers are valid.
struct InputRole {
    /// The rows of the smallest table that it indexes.
    std::optional<std::int64_t> tableSize;
    /// It is computed with, so that large numbers may lead outside a table.
    bool isComputedWith = false;
    /// A constant that it is tested for, as a sampling rate is.
    std::optional<double> testedFor;
    /// It holds the lengths of sequences. The runtime leaves its result unwritten for a length of 0.
    bool holdsLengths = false;
    /// A recurrent layer starts from it.
    bool isInitialState = false;
};

InputRole roleOf(const Model& model, const Shapes& shapes, ValueId input);

} // namespace graft
