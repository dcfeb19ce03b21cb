#include "core/check/output_comparison.h"

#include "core/model/text.h"
#include "core/tensor/statistics.h"

#include "core/model/type_text.h"
#include <cmath>

namespace graft {

namespace {

bool hasHalves(const Model& model, const Shapes& shapes) {
    return std::ranges::any_of(model.values(), [&shapes](ValueId id) {
        const ElementType& type = elementType(elementTypeOf(shapes.type(id)));
        return type.kind == ElementType::Kind::Float && type.bits <= 16;
    });
}

} // namespace

Tolerance ChosenTolerance::between(const Model& a, const Shapes& ofA, const Model& b, const Shapes& ofB,
                                   bool runsInHalves) const {
    const bool isCoarse = runsInHalves || hasHalves(a, ofA) || hasHalves(b, ofB);
    return {absolute.value_or(isCoarse ? 1e-3 : 1e-6), relative.value_or(isCoarse ? 2e-2 : 1e-4), !relative};
}

std::string differenceOf(const Datum& expected, const Datum& got, const Tolerance& tolerance) {
    const Tensor& a = expected.tensor;
    const Tensor& b = got.tensor;
    if (describe(expected) != describe(got))
        return formatted("was {} and is {}", describe(expected), describe(got));
    for (const auto& [first, second] : std::views::zip(expected.items, got.items))
        if (std::string difference = differenceOf(first, second, tolerance); !difference.empty())
            return difference;
    if (a.bytes.view() == b.bytes.view() && a.strings == b.strings)
        return {};
    if (elementType(a.type).kind != ElementType::Kind::Float) {
        const auto unequal = std::ranges::count_if(std::views::iota(std::size_t{0}, a.count()),
                                                   [&](std::size_t i) { return a.textAt(i) != b.textAt(i); });
        return unequal == 0 ? "" : formatted("differs in {} of {}", unequal, counted(a.count(), "element"));
    }
    double largest = 0;
    for (std::size_t i = 0, count = a.count(); i < count; ++i)
        if (const double x = a.numberAt(i); std::isfinite(x) && !isMaskFill(x))
            largest = std::max(largest, std::abs(x));
    double worst = 0;
    for (std::size_t i = 0, count = a.count(); i < count; ++i) {
        const double x = a.numberAt(i);
        const double y = b.numberAt(i);
        if (x == y || (isMaskFill(x) && isMaskFill(y)) || (std::isnan(x) && std::isnan(y)))
            continue;
        if (!std::isfinite(x) || !std::isfinite(y))
            return formatted("has {} where it had {}", briefNumber(y), briefNumber(x));
        if (std::abs(x - y) > tolerance.absolute + tolerance.relative * (tolerance.ofLargest ? largest : std::abs(x)))
            worst = std::max(worst, std::abs(x - y));
    }
    return worst == 0 ? ""
                      : formatted("differs by up to {}, where its largest element is {}", briefNumber(worst),
                                  briefNumber(largest));
}

} // namespace graft
