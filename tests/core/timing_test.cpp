#include "core/profile/timing.h"

#include <gtest/gtest.h>

namespace graft::testing {
namespace {

TEST(Timing, AKernelThatCameOrWentIsNoNoise) {
    for (const Timing& kernel : {Timing{.median = 0.001}, Timing{.median = 1, .spread = 5}}) {
        EXPECT_EQ(changeText({}, kernel), "−100 %");
        EXPECT_TRUE(kernel.differsFrom({}));
        EXPECT_FALSE(kernel.differsFrom({.median = 2 * kernel.median, .spread = kernel.spread}));
    }
    EXPECT_FALSE(Timing().differsFrom({}));
}

} // namespace
} // namespace graft::testing
