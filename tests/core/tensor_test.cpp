#include "core/model/naming.h"
#include "core/runtime/run_session.h"
#include "core/tensor/dequantising.h"
#include "core/tensor/reduction.h"
#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

namespace graft::testing {
namespace {

using ::testing::ElementsAre;

Tensor counting(const Dims& dims, int type = dtype::float32) {
    TensorBuilder builder(type);
    for (std::uint64_t i = 0; i < elementCount(dims).value_or(0); ++i)
        builder.addNumber(static_cast<double>(i));
    return builder.finish(dims);
}

TEST(Slice, PicksWhatNumPyPicks) {
    const Tensor tensor = counting({2, 3, 4});
    const auto picked = [&tensor](const char* text) { return numbersIn(Slice(tensor.dims, text).of(tensor)); };
    EXPECT_THAT(picked("1, -1"), ElementsAre(20, 21, 22, 23));
    EXPECT_THAT(picked(" ..., 2 "), ElementsAre(2, 6, 10, 14, 18, 22));
    EXPECT_THAT(picked("0, ::-2, 1:100:2"), ElementsAre(9, 11, 1, 3));
    EXPECT_THAT(picked("0, 2:1"), ElementsAre());
    EXPECT_THAT(Slice(tensor.dims, "0, ::-2, 1::2").indexOf(3), ElementsAre(0, 0, 3));
    EXPECT_THAT(Slice(tensor.dims, ":, 1").numpyDims(), ElementsAre(2, 4));
    for (const char* wrong : {"2", "0, 0, 0, 0", "::0", "a", "..., ..."})
        EXPECT_THROW(picked(wrong), Error) << wrong;
}

TEST(Statistics, CountAndLocateWhatIsNotFinite) {
    const std::array numbers{3.0, 0.0, double(NAN), -5.0, double(INFINITY), 6.0, double(NAN)};
    for (const int type : {dtype::float32, dtype::float16, dtype::bfloat16}) {
        const Statistics found = statisticsOf(numbersTensor(type, numbers, {7}));
        EXPECT_EQ(std::tuple(found.lowest, found.mean, found.highest), std::tuple(-5, 1, 6));
        EXPECT_EQ(std::tuple(found.nans, found.infinities, found.zeros), std::tuple(2, 1, 1));
        EXPECT_EQ(std::tuple(found.nanAt, found.lowestAt, found.infinityAt, found.highestAt), std::tuple(2, 3, 4, 5));
        EXPECT_NEAR(found.deviation, std::sqrt(16.5), 1e-9);
    }
}

TEST(Statistics, AreExactForLargeIntegersAndSpanBlocks) {
    const Statistics exact = statisticsOf(intsTensor({INT64_MAX - 1, INT64_MAX, INT64_MIN + 1}));
    EXPECT_EQ(exact.max, "9223372036854775807");
    EXPECT_EQ(exact.highestAt, 1);
    EXPECT_EQ(exact.min, "-9223372036854775807");

    const Tensor many = counting({300'001});
    const Statistics found = statisticsOf(many);
    EXPECT_DOUBLE_EQ(found.mean, 150'000);
    EXPECT_EQ(std::ranges::fold_left(histogramOf(many, found, 50).counts, 0.0, std::plus()), 300'001);
    EXPECT_THAT(largestElements(many, 2), ElementsAre(300'000, 299'999));
}

TEST(Reduction, LosesNoNan) {
    const Tensor tensor = withElement(counting({100, 100}), 99 * 100 + 3, scalarTensor(dtype::float32, NAN));
    const Reduced small = reduced(tensor, {1, 100, 100}, {1, 10, 10});
    EXPECT_TRUE(std::isnan(small.at(0, 9, 0).mean));
    EXPECT_EQ(small.at(0, 0, 1).highest, 919);
}

TEST(Dequantising, GivesWhatTheRuntimeDoes) {
    const Model model = parseModel(
        R"(g () => (float[2, 3] y) <int8[2, 3] q = {1, 2, 3, -4, 5, 127}, float[2] s = {0.5, 2}, int8[2] z = {1, -1}> {
        y = DequantizeLinear <axis = 0> (q, s, z) })");
    const std::unique_ptr<Runtime> ownRuntime = workerRuntimes()();
    Runtime& runtime = *ownRuntime;
    RunSession session(model, Shapes(model), runtime, {}, modelOutputs(model));
    session.runAll();
    const ValueId id = findValue(model, {}, "q");
    const Quantisation how = quantisationOf(model, id).value_or(Quantisation());
    EXPECT_EQ(numbersIn(dequantised(loadStoredData(model, id), how, loadStoredData(model, how.scale),
                                    loadStoredData(model, how.zeroPoint))),
              numbersIn(session.values().at(findValue(model, {}, "y")).tensor));
}

TEST(Csv, KeepsTextAsText) {
    std::string text;
    writeCsv({.type = dtype::string, .dims = {2, 2}, .strings = {"=1+1", "a,b", "say \"x\"", "two\nlines"}}, ',',
             [&text](std::string_view piece) { text += piece; });
    EXPECT_EQ(text, "'=1+1,\"a,b\"\n\"say \"\"x\"\"\",\"two\nlines\"\n");
}

} // namespace
} // namespace graft::testing
