#include "core/infer/rules/element_arithmetic.h"

#include "core/infer/rules/symbolic_node.h"

#include <cmath>

namespace graft {
namespace {

Element rounded(double number, int type) {
    return Element::ofReal(type == dtype::float32 ? static_cast<float>(number) : number);
}

Formula power(const Formula& base, const Formula& exponent) {
    const std::int64_t times = exponent.number().value_or(-1);
    return times >= 0 && times < 63 ? productOf(Formulas(static_cast<std::size_t>(times), base)) : Formula();
}

Formula combineIntegers(std::string_view op, const Formula& a, const Formula& b) {
    using Operation = Formula (*)(const Formula&, const Formula&);
    static const std::unordered_map<std::string_view, Operation> operations{
        {"Add", [](const Formula& x, const Formula& y) { return x + y; }},
        {"Sub", [](const Formula& x, const Formula& y) { return x - y; }},
        {"Mul", [](const Formula& x, const Formula& y) { return x * y; }},
        {"And", [](const Formula& x, const Formula& y) { return x.is(0) || y.is(0) ? Formula(0) : minOf(x, y); }},
        {"Or", [](const Formula& x, const Formula& y) { return x.is(1) || y.is(1) ? Formula(1) : maxOf(x, y); }},
        {"Xor", [](const Formula& x, const Formula& y) { return 1 - isEqual(x, y); }},
        {"Min", [](const Formula& x, const Formula& y) { return minOf(x, y); }},
        {"Max", [](const Formula& x, const Formula& y) { return maxOf(x, y); }},
        {"Div", truncatedDiv},
        {"Mod", modulo},
        {"Fmod", [](const Formula& x, const Formula& y) { return x - y * truncatedDiv(x, y); }},
        {"Pow", power},
        {"Less", isLess},
        {"Greater", [](const Formula& x, const Formula& y) { return isLess(y, x); }},
        {"LessOrEqual", [](const Formula& x, const Formula& y) { return 1 - isLess(y, x); }},
        {"GreaterOrEqual", [](const Formula& x, const Formula& y) { return 1 - isLess(x, y); }},
        {"Equal", isEqual}};
    return operations.at(op)(a, b);
}

bool isComparison(std::string_view op) {
    return op == "Equal" || op.starts_with("Less") || op.starts_with("Greater");
}

/// NaN for any other op.
double arithmeticOf(std::string_view op, double a, double b) {
    if (op == "Add")
        return a + b;
    if (op == "Sub")
        return a - b;
    if (op == "Mul")
        return a * b;
    if (op == "Div")
        return a / b;
    if (op == "Min")
        return std::min(a, b);
    if (op == "Max")
        return std::max(a, b);
    return NAN;
}

/// For Floor, Ceil, Round and Sqrt.
double unaryOf(std::string_view op, double a) {
    if (op == "Floor")
        return std::floor(a);
    if (op == "Ceil")
        return std::ceil(a);
    return op == "Round" ? std::nearbyint(a) : std::sqrt(a);
}

/// Only operations that IEEE 754 rounds in one way, so that no runtime can differ.
Element combineReals(std::string_view op, int type, double a, double b) {
    if (std::isnan(a) || std::isnan(b))
        return {};
    if (isComparison(op))
        return combineIntegers(op, a < b ? 0 : 1, b < a ? 0 : 1);
    const double result = arithmeticOf(op, a, b);
    return std::isnan(result) ? Element() : rounded(result, type);
}

} // namespace

Element combineElements(std::string_view op, int type, const Element& a, const Element& b) {
    if (!isFollowedFloat(type))
        return combineIntegers(op, a.whole(), b.whole());
    if (op == "Pow")
        return b.real == 0.5 ? changeElement("Sqrt", type, a).whole() : power(a.whole(), b.whole());
    if (a.real && b.real)
        return combineReals(op, type, *a.real, *b.real);
    if (!a.isExact() || !b.isExact())
        return {};
    const Formula left = a.numerator * b.denominator;
    const Formula right = b.numerator * a.denominator;
    if (op == "Div")
        return {left, right};
    if (isComparison(op))
        return combineIntegers(op, left, right);
    return {op == "Mul" ? a.numerator * b.numerator : combineIntegers(op, left, right), a.denominator * b.denominator};
}

Element changeElement(std::string_view op, int type, const Element& a) {
    const auto number = [type](std::int64_t n) { return castElement(Formula(n), type); };
    if (op == "Not")
        return 1 - a.whole();
    if (op == "Neg")
        return combineElements("Sub", type, number(0), a);
    if (op == "Abs" || op == "Relu")
        return combineElements("Max", type, a, op == "Abs" ? changeElement("Neg", type, a) : number(0));
    if (op == "Sign")
        return castElement(isLess(0, a.numerator) - isLess(a.numerator, 0), type);
    if (op == "Reciprocal")
        return combineElements("Div", type, number(1), a);
    if (a.real)
        return rounded(unaryOf(op, *a.real), type);
    if (op == "Floor" || op == "Ceil")
        return (op == "Floor" ? floorDiv : ceilDiv)(a.numerator, a.denominator);
    return op == "Round" ? a.whole() : Formula();
}

Element castElement(const Element& a, int to) {
    if (isFollowedFloat(to)) {
        const std::optional<std::int64_t> number = a.whole().number();
        if (a.real)
            return rounded(*a.real, to);
        return number ? rounded(static_cast<double>(*number), to) : a;
    }
    if (to == dtype::boolean && a.real)
        return Formula(*a.real != 0 ? 1 : 0);
    if (to == dtype::boolean)
        return 1 - isEqual(a.numerator, 0);
    if (a.real)
        return std::abs(*a.real) < 0x1p62 ? Formula(static_cast<std::int64_t>(*a.real)) : Formula();
    return truncatedDiv(a.numerator, a.denominator);
}

} // namespace graft
