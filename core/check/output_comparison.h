#pragma once

#include "core/model/tensor.h"

namespace graft {

struct Tolerance {
    double absolute = 0;
    double relative = 0;
    /// `relative` is of the largest element of the tensor, and not of each element.
    bool ofLargest = false;
};

/// "differs by up to 0.3, where its largest element is 1.2"; empty if it is within the tolerance. Integers and strings
/// must be equal, and NaN equals NaN.
std::string differenceOf(const Datum& expected, const Datum& got, const Tolerance& tolerance);

} // namespace graft
