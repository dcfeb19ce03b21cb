#pragma once

#include "core/base/progress.h"
#include "core/tensor/integer_range.h"
#include "core/tensor/number_text.h"

namespace graft {

struct Statistics {
    /// Of the finite elements. The texts are exact for integers, and empty if there are none, or they are not real
    /// numbers.
    std::string min;
    std::string max;
    /// For integers it has every digit before the point.
    std::string meanText;
    /// The type of the elements.
    int type = dtype::undefined;
    /// None for floats.
    std::optional<IntegerRange> integers;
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
    /// For integers, in place of `lowest` and `binWidth`: their range, and the offset at which each bin starts.
    std::optional<IntegerRange> integers;
    std::vector<std::uint64_t> starts;

    /// What a bin holds: "0.5 to 0.75". For integers both ends are in it, and a single one stands alone.
    std::string binText(std::size_t bin) const;
};

/// Integers get a whole number of values a bin, so that no bin is empty by rounding.
Histogram histogramOf(const Tensor& tensor, const Statistics& statistics, std::size_t maxBins,
                      const Progress& progress = {});
/// The indexes of the largest elements, the largest first. NaN is left out.
std::vector<std::size_t> largestElements(const Tensor& tensor, std::size_t count, const Progress& progress = {});

/// "-3.91 … 4.27", and "±4.27". Integers keep all their digits. The statistics must have a range.
std::string rangeText(const Statistics& statistics);
std::string magnitudeText(const Statistics& statistics);
/// "min -3.91  mean 0.04  max 4.27", and the counts of NaN and Inf if there are any.
std::string statisticsText(const Statistics& statistics);

} // namespace graft
