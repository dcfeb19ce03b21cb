#pragma once

#include "core/base/progress.h"
#include "core/check/quantization_faults.h"
#include "core/quantize/arithmetic/input_moments.h"

#include <cstdint>
#include <memory>

namespace graft {

/// The whole numbers that a weight is rounded to. A weight is (code − zero point) × scale.
struct WeightGrid {
    int lowest = 0;
    int highest = 0;
    /// So many neighbors in a row share a scale. 0 is the whole row.
    std::size_t blockSize = 0;
    /// Without one it is 0, and the grid is used evenly on both sides of that.
    bool hasZeroPoint = false;

    static WeightGrid forIntegerKernels() { return {-largestSafeWeightCode, largestSafeWeightCode}; }
    static WeightGrid eightBits(std::size_t blockSize = 0) { return {-127, 127, blockSize}; }
    static WeightGrid fourBits(std::size_t blockSize) { return {0, 15, blockSize, true}; }

    std::size_t blocksIn(std::size_t columns) const {
        return blockSize == 0 ? 1 : (columns + blockSize - 1) / blockSize;
    }
};

/// A weight with a row for each output. All lists go row after row.
struct RoundedWeight {
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::vector<std::int8_t> codes;
    /// One of each for a block.
    std::vector<float> scales;
    std::vector<std::int8_t> zeroPoints;
    /// For each row: how much lower its output has become on average. Adding it to the bias mends that.
    std::vector<float> biasShifts;
    /// The power of the error that the rounding adds to the outputs, and that of the outputs.
    double noise = 0;
    double signal = 0;
};

/// Rounds a weight, some rows at a time. Given the moments of its inputs, it makes up for the error of each column in
/// those that are rounded after it, so that the outputs change least. That is Babai's nearest-plane method, which in
/// this use is known as GPTQ.
class WeightRounder {
public:
    /// The rows fall into `groups` equal parts, each with `columns` inputs of its own. `moments` may be null.
    WeightRounder(std::size_t rows, std::size_t columns, std::size_t groups, WeightGrid grid,
                  const InputMoments* moments);
    ~WeightRounder();
    WeightRounder(const WeightRounder&) = delete;
    WeightRounder& operator=(const WeightRounder&) = delete;

    /// Takes the next rows, which must be finite. `minScales` is empty, or has a bound for each row of the whole.
    void addRows(std::span<const float> weights, std::span<const float> minScales, const Progress& progress);
    RoundedWeight finish() { return std::move(m_result); }

private:
    struct Factor;
    class Slab;

    WeightGrid m_grid;
    std::size_t m_rowsPerGroup;
    const InputMoments* m_moments;
    std::vector<Factor> m_factors;
    /// The mean square of each input.
    std::vector<float> m_importance;
    RoundedWeight m_result;
    std::size_t m_doneRows = 0;
};

} // namespace graft
