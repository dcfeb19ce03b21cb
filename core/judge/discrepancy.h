#pragma once

#include "core/base/progress.h"
#include "core/judge/tolerance.h"
#include "core/model/tensor.h"

#include <cmath>

namespace graft {

// The one judge of whether two values are the same, for verification, comparisons and the window.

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
    /// The largest error as a share of its element, or of the tensor's scale if that is larger.
    double relativeError = 0;
    /// The largest error as a share of what its element is allowed.
    double shareOfTolerance = 0;
    /// The largest element of the reference that is no outlier.
    double scale = 0;
    /// How many elements were compared that are numbers or strings. NaN on both sides is equal, but shows nothing.
    std::uint64_t compared = 0;
    /// How many indices, counts or truth values differ. How far apart two indices are means nothing.
    std::uint64_t otherIndices = 0;

    /// Keeps the worse of each figure.
    void takeWorst(const Discrepancy& other);
};

/// Real types of any width compare with each other. Two integers must be equal, and NaN equals NaN.
Discrepancy discrepancyOf(const Datum& reference, const Datum& got, const Tolerance& tolerance,
                          const Progress& progress = {});

/// The rest of a sentence about a value: "differs by up to 0.3, where its scale is 1.2".
std::string differenceText(const Discrepancy& found);

/// That text, or nothing if the values have one type and are within the tolerance.
std::string differenceOf(const Datum& expected, const Datum& got, const Tolerance& tolerance);

/// Whether elements of this type are indices, counts or truth values, and not quantised reals.
bool isIndexType(int type);

/// In how many rows of scores the largest is at the same place.
struct Agreement {
    std::size_t agreeing = 0;
    std::size_t rows = 0;

    /// Adds nothing unless both are floats of one shape, with an axis longer than 1.
    void add(const Tensor& reference, const Tensor& got);
};

} // namespace graft
