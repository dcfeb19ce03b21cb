#pragma once

#include "core/infer/shapes.h"
#include "core/model/tensor.h"

namespace graft {

struct Tolerance {
    double absolute = 0;
    double relative = 0;
    /// `relative` is of the largest element of the tensor, and not of each element.
    bool ofLargest = false;
};

/// The user's `--atol` and `--rtol`, where given.
struct ChosenTolerance {
    std::optional<double> absolute;
    std::optional<double> relative;

    /// The defaults are wider if either model has floats of 16 bits or fewer, and relative to the largest element.
    Tolerance between(const Model& a, const Shapes& ofA, const Model& b, const Shapes& ofB,
                      bool runsInHalves = false) const;
};

/// What a mask writes, the lowest float of either size. It says nothing of a tensor's scale.
inline bool isMaskFill(double number) {
    return number <= -1e30 || number == -65504;
}

/// "differs by up to 0.3, where its largest element is 1.2"; empty if it is within the tolerance. Integers and strings
/// must be equal, and NaN equals NaN.
std::string differenceOf(const Datum& expected, const Datum& got, const Tolerance& tolerance);

} // namespace graft
