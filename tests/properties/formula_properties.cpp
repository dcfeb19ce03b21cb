#include "core/formula/formula.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

namespace graft::testing {
namespace {

/// A formula, and its value as plain arithmetic gives it.
struct Sample {
    Formula formula;
    std::int64_t value = 0;
};

using Sizes = std::array<std::int64_t, 3>;

int anyIn(int low, int high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high));
}

Sample anySample(const Sizes& sizes, int depth) {
    const int kind = anyIn(0, depth == 0 ? 2 : 11);
    if (kind == 0) {
        const int number = anyIn(-4, 9);
        return {number, number};
    }
    if (kind == 1) {
        const int which = anyIn(0, 3);
        return {Formula::symbol({static_cast<char>('a' + which)}), sizes.at(which)};
    }
    const Sample x = anySample(sizes, depth - 1);
    const Sample y = anySample(sizes, kind >= 9 ? 0 : depth - 1);
    if (kind >= 7 && y.value != 0) {
        const auto quotient =
            static_cast<std::int64_t>(std::floor(static_cast<double>(x.value) / static_cast<double>(y.value)));
        return kind == 7 ? Sample{modulo(x.formula, y.formula), x.value - quotient * y.value}
                         : Sample{floorDiv(x.formula, y.formula), quotient};
    }
    switch (kind) {
    case 2:
        return {x.formula - y.formula, x.value - y.value};
    case 3:
        return {x.formula * y.formula, x.value * y.value};
    case 4:
        return {minOf(x.formula, y.formula), std::min(x.value, y.value)};
    case 5:
        return {maxOf(x.formula, y.formula), std::max(x.value, y.value)};
    default:
        return {x.formula + y.formula, x.value + y.value};
    }
}

RC_GTEST_PROP(FormulaProperty, SimplifyingKeepsTheValueAndTheTextReadsBack, ()) {
    for (int round = 0; round < 20; ++round) {
        const Sizes sizes{anyIn(0, 12), anyIn(0, 12), anyIn(0, 12)};
        const Sample sample = anySample(sizes, 3);
        if (!sample.formula.isKnown())
            continue;
        const std::string text = sample.formula.text();
        RC_LOG() << text << '\n';
        RC_ASSERT(Formula::parse(text, [&sizes](const std::string& name) {
                      return sizes.at(name.front() - 'a');
                  }).is(sample.value));
        RC_ASSERT(!sample.formula.isNeverNegative() || sample.value >= 0);
    }
}

TEST(Formula, IsWrittenAsOneWouldByHand) {
    const auto simplified = [](const char* text) { return Formula::parse(text, Formula::symbol).text(); };
    EXPECT_EQ(simplified("seq + past + 0*x"), "past + seq");
    EXPECT_EQ(simplified("(h + 2 - 3)//2 + 1"), "(h + 1)//2");
    EXPECT_EQ(simplified("((h + 1)//2 + 1)//2"), "(h + 3)//4");
    EXPECT_EQ(simplified("b*(p + s)*48//(4*(s + p))"), "12*b");
    EXPECT_EQ(simplified("Max(seq, min(512, seq))"), "seq");
    EXPECT_EQ(simplified("2*(h//2)"), "2*(h//2)");
    EXPECT_EQ(simplified("h//0"), "");
    EXPECT_EQ(simplified("9223372036854775807 + 1"), "");
    EXPECT_EQ((Formula::symbol("batch size") + 1).text(), "");
}

} // namespace
} // namespace graft::testing
