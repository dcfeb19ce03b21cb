#pragma once

#include "core/formula/formula.h"

namespace graft {

/// One element of a small tensor, as far as it is known. A float is followed as a number, or as a quotient of formulas
/// for as long as the runtime's rounding cannot tell the two apart. That holds for sizes below 2^24.
struct Element {
    Element() = default;
    Element(Formula whole) : numerator(std::move(whole)) {} // NOLINT(google-explicit-constructor)
    Element(Formula top, const Formula& bottom);
    static Element ofReal(double number);

    /// Unknown unless it is a whole number.
    Formula whole() const { return denominator.is(1) ? numerator : Formula(); }
    bool isKnown() const { return real || numerator.isKnown(); }
    /// A float holds it with no rounding, so arithmetic may go on with it.
    bool isExact() const;

    Formula numerator;
    /// Above 0.
    Formula denominator = 1;
    std::optional<double> real;
};

using Elements = std::vector<Element>;

} // namespace graft
