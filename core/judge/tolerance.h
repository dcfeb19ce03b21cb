#pragma once

#include "core/infer/shapes.h"

namespace graft {

/// An element may differ by `absolute` plus `relative` times its own size.
struct Tolerance {
    double absolute = 0;
    double relative = 0;
    /// An element that is smaller than the scale of its tensor gets the allowance of that scale. The scale is the
    /// largest element that is no outlier, as the -1e9 of a mask is.
    bool ofLargest = false;
    /// Single elements may use up to this many times their allowance, the more the smaller the error of the whole
    /// tensor is. Among a million values that were computed in 16 bits, a few always stand out.
    double peakFactor = 1;
};

/// The user's `--atol` and `--rtol`, where given.
struct ChosenTolerance {
    std::optional<double> absolute;
    std::optional<double> relative;

    /// The defaults are wider if either model has floats of 16 bits or fewer.
    Tolerance between(const Model& a, const Shapes& ofA, const Model& b, const Shapes& ofB,
                      bool runsInHalves = false) const;
};

/// Whether any value is a float of 16 bits or fewer.
bool hasNarrowFloats(const Model& model, const Shapes& shapes);

} // namespace graft
