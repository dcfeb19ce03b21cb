// What is built on Formula's own operators.

#include "core/formula/formula.h"

#include <algorithm>

namespace graft {

Formula select(const Formula& condition, const Formula& ifTrue, const Formula& ifFalse) {
    if (condition.number() || ifTrue.is(ifFalse))
        return condition.is(0) ? ifFalse : ifTrue;
    return ifFalse + condition * (ifTrue - ifFalse);
}

Formula truncatedDiv(const Formula& a, const Formula& b) {
    const auto signOf = [](const Formula& f) {
        if (f.isNeverNegative())
            return Formula(1);
        return (f * -1).isNeverNegative() ? Formula(-1) : Formula();
    };
    Formula floored = floorDiv(a, b);
    if ((floored * b).is(a))
        return floored;
    const Formula divisor = b * signOf(b);
    if (signOf(a).isKnown())
        return floorDiv(a * signOf(a), divisor) * signOf(a) * signOf(b);
    return (floorDiv(maxOf(a, 0), divisor) - floorDiv(maxOf(a * -1, 0), divisor)) * signOf(b);
}

Formula broadcastDim(const Formula& a, const Formula& b) {
    if (a.number() == 1 || b.number() == 1)
        return a.number() == 1 ? b : a;
    if (a.number())
        return a;
    return b.number() || a.is(b) ? b : maxOf(a, b);
}

Formulas broadcast(Formulas a, Formulas b) {
    if (a.size() < b.size())
        a.swap(b);
    for (std::size_t i = 0, offset = a.size() - b.size(); i < b.size(); ++i)
        a[offset + i] = broadcastDim(a[offset + i], b[i]);
    return a;
}

Formula productOf(std::span<const Formula> factors) {
    return std::ranges::fold_left(factors, Formula(1), std::multiplies());
}

Formula sumOf(std::span<const Formula> parts) {
    return std::ranges::fold_left(parts, Formula(0), std::plus());
}

} // namespace graft
