#pragma once

#include "core/check/output_comparison.h"
#include "core/model/progress.h"

#include <cmath>

namespace graft {

/// How far a value is from the one that it should equal.
struct Discrepancy {
    /// The largest difference of two elements. Infinite where one is a number and the other is not.
    double error = 0;
    double cosine = 1;
    /// In dB. Infinite for equal values.
    double sqnr = INFINITY;
    bool isBeyondTolerance = false;
    /// Set where no figure tells it: "NaN where there was 0.5", "float32 1×3 against float32 1×4".
    std::string mismatch;
    bool hasOtherShape = false;

    /// Keeps the worse of each figure.
    void takeWorst(const Discrepancy& other);
};

/// Real types of any width compare with each other. Two integers must be equal, and NaN equals NaN.
Discrepancy discrepancyOf(const Datum& reference, const Datum& got, const Tolerance& tolerance,
                          const Progress& progress = {});

/// In how many rows of scores the largest is at the same place.
struct Agreement {
    std::size_t agreeing = 0;
    std::size_t rows = 0;

    /// Adds nothing unless both are floats of one shape, with an axis longer than 1.
    void add(const Tensor& reference, const Tensor& got);
};

} // namespace graft
