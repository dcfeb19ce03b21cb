#include "core/tensor/reduction.h"
#include "core/tensor/statistics.h"
#include "core/tensor/tensor_math.h"
#include "tests/support/matchers.h"

namespace graft::testing {
namespace {

using ::testing::ElementsAre;

constexpr std::int64_t twoTo60 = std::int64_t{1} << 60;

TEST(ExactNumbers, BriefOnesKeepTheDigitsBeforeThePoint) {
    EXPECT_EQ(briefNumber(13'527, 3), "13527");
    EXPECT_EQ(briefNumber(-16'777'215), "-16777215");
    EXPECT_EQ(briefNumber(123'456.75), "123456.8");
    EXPECT_EQ(briefNumber(0.123456), "0.12346");
    EXPECT_EQ(briefNumber(3.4e38), "3.4e+38");
    EXPECT_EQ(briefFloat(9'007'199'254'740'991, dtype::float64), "9007199254740991");
}

TEST(ExactNumbers, RangesOfIntegersAreNotRounded) {
    EXPECT_EQ(rangeText(statisticsOf(intsTensor({101, 13'527}))), "101 … 13527");
    const Statistics ends = statisticsOf(intsTensor({INT64_MAX, INT64_MIN}));
    EXPECT_EQ(rangeText(ends), "-9223372036854775808 … 9223372036854775807");
    EXPECT_EQ(magnitudeText(ends), "±9223372036854775808");
    EXPECT_EQ(ends.meanText, "-0.5");
}

TEST(ExactNumbers, IntegersThatADoubleConfusesHaveTheirOwnStatistics) {
    const Statistics found = statisticsOf(intsTensor({twoTo60 + 2, twoTo60 + 1, twoTo60 + 4, twoTo60 + 3}));
    EXPECT_EQ(statisticsText(found), "min 1152921504606846977  mean 1152921504606846978.5  max 1152921504606846980");
    EXPECT_EQ(std::pair(found.lowestAt, found.highestAt), std::pair(std::size_t{1}, std::size_t{2}));
    EXPECT_DOUBLE_EQ(found.deviation, std::sqrt(1.25));

    const Datum sequence{.kind = Datum::Kind::Sequence,
                         .items = {{.tensor = intsTensor({-twoTo60})}, {.tensor = intsTensor({-twoTo60 - 1})}}};
    EXPECT_EQ(statisticsText(statisticsOf(sequence)),
              "min -1152921504606846977  mean -1152921504606846976.5  max -1152921504606846976");
}

TEST(ExactNumbers, AHistogramAndALineTellLargeIntegersApart) {
    const Tensor tensor = intsTensor({twoTo60 + 1, twoTo60 + 2, twoTo60 + 2, twoTo60 + 5});
    const Statistics statistics = statisticsOf(tensor);
    const Histogram single = histogramOf(tensor, statistics, 64);
    EXPECT_THAT(single.counts, ElementsAre(1, 2, 0, 0, 1));
    EXPECT_EQ(single.binText(1), "1152921504606846978");
    const Histogram halves = histogramOf(tensor, statistics, 2);
    EXPECT_THAT(halves.counts, ElementsAre(3, 1));
    EXPECT_EQ(halves.binText(1), "1152921504606846980 to 1152921504606846981");
    EXPECT_EQ(reduced(tensor, {1, 1, 4}, {1, 1, 4}, {}, statistics.integers).at(0, 0, 3).highest, 4);

    const Tensor ends = intsTensor({INT64_MIN, -1, 0, INT64_MAX});
    EXPECT_THAT(histogramOf(ends, statisticsOf(ends), 2).counts, ElementsAre(2, 2));
}

} // namespace
} // namespace graft::testing
