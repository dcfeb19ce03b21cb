#pragma once

#include <span>
#include <vector>

namespace graft {

// One scale serves all channels of an activation, so a few large channels leave the others with few levels. Smoothing
// divides each channel by a factor, and multiplies the weights that read it by the same.

/// What each channel of an activation has held.
struct ChannelRanges {
    std::vector<float> lowest;
    std::vector<float> highest;
    std::vector<double> squares;
    /// How many numbers of each channel those sum up.
    double count = 0;

    /// The numbers are laid out as [any, channels, `inner`].
    void add(std::span<const float> numbers, std::size_t channels, std::size_t inner);
};

/// Finds the factors with which an activation and the weights that read it together have the least error.
class SmoothingSearch {
public:
    explicit SmoothingSearch(const ChannelRanges& ranges);

    /// A weight with a row for each output. The rows fall into `groups` equal parts, each with channels of its own, and
    /// have `taps` columns for each channel.
    void addWeight(std::span<const float> weights, std::size_t rows, std::size_t groups, std::size_t taps);

    struct Choice {
        std::vector<float> factors;
        /// How many times as large the power of the error would be without them.
        double gain = 1;
    };
    Choice best() const;

private:
    struct Candidate {
        std::vector<float> factors;
        double noise = 0;
    };

    const ChannelRanges& m_ranges;
    /// The first changes nothing.
    std::vector<Candidate> m_candidates;
};

} // namespace graft
