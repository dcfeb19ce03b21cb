#include "core/quantize/arithmetic/block_packing.h"
#include "core/quantize/arithmetic/value_histogram.h"
#include "core/quantize/output_errors.h"
#include "core/quantize/sparing_search.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

namespace graft::testing {
namespace {

std::size_t sizeFrom(std::size_t low, std::size_t high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
}

std::vector<float> normalNumbers(std::size_t count) {
    std::mt19937 random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>())));
    std::vector<float> numbers(count);
    for (float& number : numbers)
        number = std::normal_distribution<float>()(random);
    return numbers;
}

RoundedWeight roundedWith(std::span<const float> weights, std::size_t rows, std::size_t groups, const WeightGrid& grid,
                          const InputMoments* moments) {
    const std::size_t columns = weights.size() / rows;
    WeightRounder rounder(rows, columns, groups, grid, moments);
    const std::size_t cut = sizeFrom(0, rows) * columns;
    rounder.addRows(weights.first(cut), {}, {});
    rounder.addRows(weights.subspan(cut), {}, {});
    return rounder.finish();
}

std::size_t blockAt(const RoundedWeight& weight, const WeightGrid& grid, std::size_t row, std::size_t column) {
    return row * grid.blocksIn(weight.columns) + (grid.blockSize == 0 ? 0 : column / grid.blockSize);
}

double weightAt(const RoundedWeight& weight, const WeightGrid& grid, std::size_t row, std::size_t column) {
    const std::size_t block = blockAt(weight, grid, row, column);
    return static_cast<double>(weight.codes[row * weight.columns + column] - weight.zeroPoints[block]) *
           weight.scales[block];
}

int unpacked(const Tensor& packed, std::size_t row, std::size_t place, int bits) {
    const std::string_view bytes = packed.bytes.view();
    const auto byte = static_cast<unsigned char>(bytes[row * (bytes.size() / packed.dims[0]) + place * bits / 8]);
    if (bits == 8)
        return byte;
    return place % 2 == 0 ? byte % 16 : byte / 16;
}

RC_GTEST_PROP(Quantize, EachWeightGetsTheNearestCodeOfItsGrid, ()) {
    const WeightGrid grid =
        *rc::gen::element(WeightGrid::forIntegerKernels(), WeightGrid::eightBits(32), WeightGrid::fourBits(32));
    const std::size_t rows = sizeFrom(1, 9);
    const std::size_t columns = sizeFrom(1, 100);
    const std::vector<float> weights = normalNumbers(rows * columns);
    const RoundedWeight rounded = roundedWith(weights, rows, 1, grid, nullptr);
    for (std::size_t index = 0; index < weights.size(); ++index) {
        const std::size_t block = blockAt(rounded, grid, index / columns, index % columns);
        const double scale = rounded.scales[block];
        double least = INFINITY;
        for (int code = grid.lowest; code <= grid.highest; ++code)
            least = std::min(least, std::abs((code - rounded.zeroPoints[block]) * scale - weights[index]));
        const double error = std::abs(weightAt(rounded, grid, index / columns, index % columns) - weights[index]);
        RC_ASSERT(std::abs(error - least) <= scale * 1e-3);
        RC_ASSERT(grid.hasZeroPoint || error <= scale * 0.501);
    }
}

RC_GTEST_PROP(Quantize, PackedBlocksReadBackAsTheRuntimeDefinesThem, ()) {
    const int bits = *rc::gen::element(4, 8);
    const WeightGrid grid = bits == 4 ? WeightGrid::fourBits(32) : WeightGrid::eightBits(32);
    const std::size_t rows = sizeFrom(1, 5);
    const std::size_t columns = sizeFrom(1, 170);
    const RoundedWeight rounded = roundedWith(normalNumbers(rows * columns), rows, 1, grid, nullptr);
    const Tensor codes = packedCodes(rounded, grid, bits);
    const std::size_t blocks = (columns + 31) / 32;
    RC_ASSERT(codes.dims == (Dims{static_cast<std::int64_t>(rows), static_cast<std::int64_t>(blocks), 4 * bits}));
    const Tensor zeroPoints = packedZeroPoints(rounded, grid, bits);
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t column = 0; column < blocks * 32; ++column) {
            const int zeroPoint = bits == 4 ? unpacked(zeroPoints, row, column / 32, bits) : 128;
            const double scale = rounded.scales[row * blocks + column / 32];
            const double wanted = column < columns ? weightAt(rounded, grid, row, column) : 0;
            RC_ASSERT((unpacked(codes, row, column, bits) - zeroPoint) * scale == wanted);
        }
    }
}

RC_GTEST_PROP(Quantize, CompensationBringsTheOutputsCloserAndTellsTheirShift, ()) {
    constexpr std::size_t samples = 600;
    constexpr std::size_t rowsPerGroup = 8;
    const std::size_t groups = sizeFrom(1, 3);
    const std::size_t columns = sizeFrom(20, 70);
    const std::size_t rows = groups * rowsPerGroup;
    // Each input is mostly its neighbor, as the pixels of a picture are.
    std::vector<float> inputs = normalNumbers(samples * groups * columns);
    for (std::size_t index = 1; index < inputs.size(); ++index)
        inputs[index] = 0.95F * inputs[index - 1] + 0.3F * inputs[index] + 0.02F;
    InputMoments moments(groups * columns, groups, sizeFrom(20, 80));
    moments.addRows(inputs);
    const std::vector<float> weights = normalNumbers(rows * columns);
    const WeightGrid grid = *rc::gen::element(WeightGrid::forIntegerKernels(), WeightGrid::fourBits(32));

    const auto errorOf = [&](const RoundedWeight& rounded, bool checksShifts) {
        double squares = 0;
        for (std::size_t row = 0; row < rows; ++row) {
            double sum = 0;
            for (std::size_t sample = 0; sample < samples; ++sample) {
                double lost = 0;
                for (std::size_t column = 0; column < columns; ++column)
                    lost += (weights[row * columns + column] - weightAt(rounded, grid, row, column)) *
                            inputs[(sample * groups + row / rowsPerGroup) * columns + column];
                sum += lost;
                squares += lost * lost;
            }
            RC_ASSERT(!checksShifts || std::abs(sum / samples - rounded.biasShifts[row]) < 1e-4);
        }
        return squares;
    };
    const RoundedWeight compensated = roundedWith(weights, rows, groups, grid, &moments);
    RC_ASSERT(std::ranges::min(compensated.codes) >= grid.lowest);
    RC_ASSERT(std::ranges::max(compensated.codes) <= grid.highest);
    RC_ASSERT(errorOf(compensated, true) < errorOf(roundedWith(weights, rows, groups, grid, nullptr), false));
}

RC_GTEST_PROP(Quantize, AnActivationsGridIsNoWorseThanThatOfItsExtremes, ()) {
    std::vector<float> numbers = normalNumbers(5000);
    const float size = std::pow(10.0F, static_cast<float>(sizeFrom(0, 6)) - 3);
    const bool isRectified = *rc::gen::arbitrary<bool>();
    for (float& number : numbers)
        number = size * (isRectified ? std::max(number * number * number, 0.0F) : number * number * number);
    ValueHistogram histogram;
    histogram.add(numbers);
    const auto errorOf = [&numbers](ActivationGrid grid) {
        double squares = 0;
        for (const float number : numbers) {
            const double code = std::clamp<double>(std::round(number / grid.scale) + grid.zeroPoint, 0, 255);
            squares += std::pow((code - grid.zeroPoint) * grid.scale - number, 2);
        }
        return squares;
    };
    const auto [low, high] = std::ranges::minmax(numbers);
    const ActivationGrid best = histogram.bestGrid(false);
    RC_ASSERT(best.zeroPoint >= 0 && best.zeroPoint <= (isRectified ? 0 : 255));
    RC_ASSERT(errorOf(best) <=
              1.1 * errorOf({(high - low) / 255, static_cast<int>(std::lround(-low * 255 / (high - low)))}));
}

RC_GTEST_PROP(Quantize, TheEstimateFromFewDecisionsIsNearTheShareAmongMany, ()) {
    constexpr std::size_t many = 20'000;
    constexpr std::size_t few = 400;
    const float noise = 0.02F * static_cast<float>(sizeFrom(1, 8));
    const std::vector<float> leads = normalNumbers(many);
    const std::vector<float> errors = normalNumbers(2 * many);
    ChangeEstimate estimate;
    double changed = 0;
    for (std::size_t index = 0; index < many; ++index) {
        const std::array before{leads[index], 0.0F};
        const std::array after{leads[index] + noise * errors[many + index], 0.0F};
        changed += (before[0] > 0) != (after[0] > 0) ? 1.0 / many : 0;
        if (index < few)
            estimate.add(before, after);
    }
    RC_ASSERT(estimate.value() > changed / 2 && estimate.value() < changed * 2);
}

RC_GTEST_PROP(Quantize, TheSearchEndsNearTheFewestLayersWhateverTheHarmsSay, ()) {
    const std::size_t count = sizeFrom(1, 300);
    const std::size_t needed = sizeFrom(1, count + 1);
    std::vector<double> harms;
    for (const float number : normalNumbers(count))
        harms.push_back(std::abs(number) / static_cast<double>(count));
    SparingSearch search(harms, count, 2, 1.5);
    std::optional<std::size_t> holding;
    for (int trials = 0; const std::optional<std::size_t> next = search.next(); ++trials) {
        RC_ASSERT(trials < 16 && *next >= 1 && *next <= count);
        search.record(*next, *next >= needed ? 0.9 : 1.2);
        if (*next >= needed)
            holding = next;
    }
    RC_ASSERT(holding.has_value() == (needed <= count));
    RC_ASSERT(holding.value_or(0) - holding.value_or(0) / 8 <= needed);
}

} // namespace
} // namespace graft::testing
