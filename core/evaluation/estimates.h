#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace graft {

/// A figure, with the range that holds its true value at a confidence of 95%.
struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;
    /// How many samples it rests on.
    std::size_t count = 0;
};

/// The ratio of two sums over samples, such as the agreeing tokens over all tokens. The parts of one sample go
/// together, so its uncertainty comes from how the samples differ.
class RatioSum {
public:
    void add(double part, double whole = 1);

    /// None with no samples. With one, the range is infinite.
    std::optional<Estimate> mean() const;
    /// For a ratio from 0 to 1: Wilson's interval, which stays honest near the ends.
    std::optional<Estimate> share() const;

private:
    double variance() const;

    std::size_t m_count = 0;
    double m_parts = 0;
    double m_wholes = 0;
    double m_partSquares = 0;
    double m_wholeSquares = 0;
    double m_products = 0;
};

/// Spearman's, with equal values sharing a rank. None for fewer than four pairs, or if one side is constant.
std::optional<Estimate> rankCorrelation(const std::vector<double>& a, const std::vector<double>& b);

} // namespace graft
