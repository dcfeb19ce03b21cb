#pragma once

#include "core/model/tensor.h"

namespace graft {

struct Statistics {
    /// Of the finite elements. The texts are exact for integers, and empty if there are none, or they are not real
    /// numbers.
    std::string min;
    std::string max;
    double lowest = 0;
    double mean = 0;
    double highest = 0;
    std::size_t nans = 0;
    std::size_t infinities = 0;

    bool hasRange() const { return !min.empty(); }
};

Statistics statisticsOf(const Tensor& tensor);
/// In any tensor of it.
bool holdsNan(const Datum& datum);
/// A number in a few digits, for a glance.
std::string briefNumber(double number);
/// "min -3.91  mean 0.04  max 4.27", and the counts of NaN and Inf if there are any.
std::string statisticsText(const Statistics& statistics);

} // namespace graft
