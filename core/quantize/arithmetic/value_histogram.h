#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace graft {

/// How an activation is held in eight bits. It is (code − zero point) × scale.
struct ActivationGrid {
    float scale = 1;
    int zeroPoint = 0;
};

/// The numbers that a value has held. Its bins grow with their distance from zero, so it needs no range beforehand, and
/// its memory is the same for any number of samples.
class ValueHistogram {
public:
    /// What is not finite is left out.
    void add(std::span<const float> numbers);

    /// For uint8, or with `isSymmetric` for int8 with a zero point of 0. It clips where that costs less than it gains.
    ActivationGrid bestGrid(bool isSymmetric) const;

private:
    /// A bin is the sign, the exponent and the first four bits of the fraction of a float32.
    static constexpr int droppedBits = 19;
    static constexpr std::size_t binsPerSign = std::size_t{1} << (31 - droppedBits);

    /// Where clipping may start on one side of zero, with the sum of the squares that it takes away.
    struct Cut {
        double magnitude = 0;
        double error = 0;
    };
    std::vector<Cut> cutsOf(bool isNegative) const;

    std::vector<std::uint64_t> m_counts = std::vector<std::uint64_t>(2 * binsPerSign);
    float m_lowest = 0;
    float m_highest = 0;
};

} // namespace graft
