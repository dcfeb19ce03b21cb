#pragma once

#include "core/model/progress.h"
#include "core/model/tensor.h"

namespace graft {

struct Statistics {
    /// Of the finite elements. The texts are exact for integers, and empty if there are none, or they are not real
    /// numbers.
    std::string min;
    std::string max;
    double lowest = 0;
    double mean = 0;
    double deviation = 0;
    double highest = 0;
    std::size_t nans = 0;
    std::size_t infinities = 0;
    std::size_t zeros = 0;
    // The first element that is so, if there is any.
    std::size_t lowestAt = 0;
    std::size_t highestAt = 0;
    std::size_t nanAt = 0;
    std::size_t infinityAt = 0;

    bool hasRange() const { return !min.empty(); }
    double magnitude() const { return std::max(-lowest, highest); }
};

Statistics statisticsOf(const Tensor& tensor, const Progress& progress = {});
/// Of all tensors in it together, a map's keys apart.
Statistics statisticsOf(const Datum& datum, const Progress& progress = {});

/// How many finite elements fall into each of equal bins.
struct Histogram {
    double lowest = 0;
    double binWidth = 0;
    std::vector<double> counts;
};

/// Integers get a whole number of values a bin, so that no bin is empty by rounding.
Histogram histogramOf(const Tensor& tensor, const Statistics& statistics, std::size_t mostBins,
                      const Progress& progress = {});
/// The indexes of the largest elements, the largest first. NaN is left out.
std::vector<std::size_t> largestElements(const Tensor& tensor, std::size_t count, const Progress& progress = {});

/// A number in a few digits, for a glance.
std::string briefNumber(double number);
/// "min -3.91  mean 0.04  max 4.27", and the counts of NaN and Inf if there are any.
std::string statisticsText(const Statistics& statistics);

} // namespace graft
