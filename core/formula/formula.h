#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace graft {

/// An integer that depends on named sizes, kept simplified: a sum of products of names, floor divisions, minima and
/// maxima. Names stand for sizes, so they are never negative. A formula may also be unknown, which spreads like a NaN;
/// so does an overflow, a division by zero, or growing too long to be of use.
class Formula {
public:
    using SizeOf = std::function<std::optional<std::int64_t>(const std::string&)>;

    /// Unknown.
    Formula() = default;
    Formula(std::int64_t number); // NOLINT(google-explicit-constructor): numbers mix with formulas
    /// A name that is no identifier can stand alone, but no formula can be written with it.
    static Formula symbol(const std::string& name);
    /// Python's syntax: `+ - * // %`, `min`, `max`. `valueOf` gives the meaning of each name. Unknown on any mistake.
    static Formula parse(std::string_view text, const std::function<Formula(const std::string&)>& valueOf);

    bool isKnown() const { return m_known; }
    std::optional<std::int64_t> number() const;
    /// True only where that can be shown.
    bool isNeverNegative() const;
    /// Empty if it is unknown or cannot be written.
    std::string text() const;
    /// Whether both are known and the same.
    bool is(const Formula& other) const;
    /// Each once, sorted.
    std::vector<std::string> symbols() const;
    /// Each product with its factor. The constant is the product 1.
    std::vector<std::pair<Formula, std::int64_t>> terms() const;
    /// None if it is unknown, `valueOf` gives none, or it divides by zero or overflows.
    std::optional<std::int64_t> valueAt(const SizeOf& valueOf) const;

    /// What to put in place of each name, and of each minimum or maximum, whose sides are rewritten first.
    struct Rewrite {
        std::function<Formula(const std::string&)> symbol = Formula::symbol;
        std::function<Formula(const Formula&, const Formula&, bool isMax)> extreme = Formula::extreme;
    };
    Formula rewritten(const Rewrite& rewrite) const;
    static Formula extreme(const Formula& a, const Formula& b, bool isMax);

    friend Formula operator+(const Formula& a, const Formula& b);
    friend Formula operator-(const Formula& a, const Formula& b) { return a + b * -1; }
    friend Formula operator*(const Formula& a, const Formula& b);
    friend Formula floorDiv(const Formula& a, const Formula& b);
    friend Formula minOf(const Formula& a, const Formula& b) { return extreme(a, b, false); }
    friend Formula maxOf(const Formula& a, const Formula& b) { return extreme(a, b, true); }

private:
    struct Atom;
    /// Sorted by their text, which is also their identity.
    using Product = std::vector<std::shared_ptr<const Atom>>;
    struct ProductOrder {
        bool operator()(const Product& a, const Product& b) const;
    };

    static Formula of(Atom atom);
    static Formula dividedByNumber(const Formula& a, std::int64_t divisor);
    static Formula dividedExactly(const Formula& a, const Formula& b);
    bool isNeverNegative(int depth) const;
    void add(const Product& product, std::int64_t factor);
    const Atom* soleAtom() const;
    std::string written() const;

    bool m_known = false;
    /// No factor is zero. The constant is the empty product.
    std::map<Product, std::int64_t, ProductOrder> m_terms;
};

Formula floorDiv(const Formula& a, const Formula& b);
inline Formula ceilDiv(const Formula& a, const Formula& b) {
    return floorDiv(a + b - 1, b);
}
inline Formula modulo(const Formula& a, const Formula& b) {
    return a - b * floorDiv(a, b);
}

// Truth values are 1 and 0. Where that depends on the sizes, they are formulas too.
inline Formula isLess(const Formula& a, const Formula& b) {
    return minOf(maxOf(b - a, 0), 1);
}
inline Formula isEqual(const Formula& a, const Formula& b) {
    return 1 - isLess(a, b) - isLess(b, a);
}
Formula select(const Formula& condition, const Formula& ifTrue, const Formula& ifFalse);
/// Rounds towards zero, as ONNX's Div and Cast do.
Formula truncatedDiv(const Formula& a, const Formula& b);
/// Two sizes that broadcast are equal or one is 1, so the result is the larger, as long as neither is 0.
Formula broadcastDim(const Formula& a, const Formula& b);

using Formulas = std::vector<Formula>;
Formulas broadcast(Formulas a, Formulas b);
Formula productOf(std::span<const Formula> factors);
Formula sumOf(std::span<const Formula> parts);

bool isIdentifier(std::string_view text);
/// Whether it can stand in a formula: an identifier, which may go on after dots, as "p2o.DynamicDimension.1" does.
bool isSizeName(std::string_view text);

} // namespace graft
