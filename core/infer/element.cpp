#include "core/infer/element.h"

#include <bit>
#include <cmath>

namespace graft {

Element::Element(Formula top, const Formula& bottom) {
    if (Formula quotient = floorDiv(top, bottom); (quotient * bottom).is(top)) {
        numerator = std::move(quotient);
    } else if (bottom.isNeverNegative() && !bottom.is(0)) {
        numerator = std::move(top);
        denominator = bottom;
    }
}

Element Element::ofReal(double number) {
    Element element;
    for (std::int64_t scale = 1; scale <= 1024 && !element.isKnown(); scale *= 2)
        if (const double top = number * static_cast<double>(scale); std::abs(top) < 0x1p24 && top == std::floor(top))
            element = Element(static_cast<std::int64_t>(top), scale);
    element.real = number;
    return element;
}

bool Element::isExact() const {
    return numerator.isKnown() && std::has_single_bit(static_cast<std::uint64_t>(denominator.number().value_or(0)));
}

} // namespace graft
