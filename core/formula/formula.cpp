#include "core/formula/formula.h"

#include "core/base/text.h"
#include "core/model/type_text.h"

#include <numeric>

namespace graft {
namespace {

constexpr std::size_t maxTerms = 48;
constexpr std::size_t maxFactors = 12;
constexpr std::size_t longestAtom = 240;

} // namespace

struct Formula::Atom {
    enum class Kind : std::uint8_t { Symbol, Quotient, Min, Max };

    Kind kind = Kind::Symbol;
    Formula left;
    Formula right;
    std::string text;
    bool neverNegative = true;
    bool writable = true;

    /// Of a symbol.
    std::string name() const { return writable ? text : text.substr(1, text.size() - 2); }
};

bool isIdentifier(std::string_view text) {
    const auto isPart = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
           std::ranges::all_of(text, isPart);
}

bool isSizeName(std::string_view text) {
    std::string plain(text);
    std::ranges::replace(plain, '.', '_');
    return isIdentifier(plain) && !text.starts_with('.');
}

/// Longer products first, so that the constant is written last.
bool Formula::ProductOrder::operator()(const Product& a, const Product& b) const {
    if (a.size() != b.size())
        return a.size() > b.size();
    return std::ranges::lexicographical_compare(a, b, {}, &Atom::text, &Atom::text);
}

Formula::Formula(std::int64_t number) : m_known(true) {
    add({}, number);
}

Formula Formula::of(Atom atom) {
    if (atom.text.size() > longestAtom && atom.kind != Atom::Kind::Symbol)
        return {};
    for (const Formula* part : {&atom.left, &atom.right})
        for (const auto& [product, factor] : part->m_terms)
            atom.writable = atom.writable && std::ranges::all_of(product, &Atom::writable);
    Formula formula = 0;
    formula.add({std::make_shared<const Atom>(std::move(atom))}, 1);
    return formula;
}

Formula Formula::symbol(const std::string& name) {
    // The brackets keep a name such as "a//2" apart from the formula that it looks like.
    const bool writable = isSizeName(name) || (isOpaque(name.substr(0, 1)) && isIdentifier("_" + name.substr(1)));
    return of({.text = writable ? name : "{" + name + "}", .writable = writable});
}

void Formula::add(const Product& product, std::int64_t factor) {
    if (!m_known)
        return;
    std::int64_t& sum = m_terms[product];
    const bool overflows = __builtin_add_overflow(sum, factor, &sum);
    if (sum == 0)
        m_terms.erase(product);
    if (overflows || m_terms.size() > maxTerms || product.size() > maxFactors)
        *this = {};
}

std::optional<std::int64_t> Formula::number() const {
    if (!m_known || (!m_terms.empty() && !m_terms.begin()->first.empty()))
        return std::nullopt;
    return m_terms.empty() ? 0 : m_terms.begin()->second;
}

const Formula::Atom* Formula::soleAtom() const {
    const bool isSole = m_terms.size() == 1 && m_terms.begin()->first.size() == 1 && m_terms.begin()->second == 1;
    return isSole ? m_terms.begin()->first.front().get() : nullptr;
}

bool Formula::is(const Formula& other) const {
    return m_known && other.m_known && std::ranges::equal(m_terms, other.m_terms, [](const auto& a, const auto& b) {
               return a.second == b.second && std::ranges::equal(a.first, b.first, {}, &Atom::text, &Atom::text);
           });
}

std::vector<std::string> Formula::symbols() const {
    std::vector<std::string> names;
    for (const auto& [product, factor] : m_terms) {
        for (const auto& atom : product) {
            if (atom->kind == Atom::Kind::Symbol)
                names.push_back(atom->name());
            names.append_range(atom->left.symbols());
            names.append_range(atom->right.symbols());
        }
    }
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
}

std::vector<std::pair<Formula, std::int64_t>> Formula::terms() const {
    std::vector<std::pair<Formula, std::int64_t>> terms;
    for (const auto& [product, factor] : m_terms)
        terms.emplace_back(0, factor).first.add(product, 1);
    return terms;
}

std::optional<std::int64_t> Formula::valueAt(const SizeOf& valueOf) const {
    const auto valueOfAtom = [&valueOf](const Atom& atom) -> std::optional<std::int64_t> {
        if (atom.kind == Atom::Kind::Symbol)
            return atom.writable ? valueOf(atom.text) : valueOf(atom.name());
        const std::optional<std::int64_t> a = atom.left.valueAt(valueOf);
        const std::optional<std::int64_t> b = atom.right.valueAt(valueOf);
        if (!a || !b)
            return std::nullopt;
        if (atom.kind != Atom::Kind::Quotient)
            return atom.kind == Atom::Kind::Max ? std::max(*a, *b) : std::min(*a, *b);
        if (*b == 0 || *a == INT64_MIN)
            return std::nullopt;
        return *a / *b - (*a % *b != 0 && (*a < 0) != (*b < 0) ? 1 : 0);
    };
    std::int64_t sum = 0;
    for (const auto& [product, factor] : m_terms) {
        std::int64_t term = factor;
        for (const auto& atom : product)
            if (const auto value = valueOfAtom(*atom); !value || __builtin_mul_overflow(term, *value, &term))
                return std::nullopt;
        if (__builtin_add_overflow(sum, term, &sum))
            return std::nullopt;
    }
    return m_known ? std::optional(sum) : std::nullopt;
}

Formula Formula::rewritten(const Rewrite& rewrite) const {
    Formula sum = m_known ? Formula(0) : Formula();
    for (const auto& [product, factor] : m_terms) {
        Formula term = factor;
        for (const auto& atom : product) {
            const Formula a = atom->left.rewritten(rewrite);
            const Formula b = atom->right.rewritten(rewrite);
            if (atom->kind == Atom::Kind::Symbol)
                term = term * rewrite.symbol(atom->name());
            else if (atom->kind == Atom::Kind::Quotient)
                term = term * floorDiv(a, b);
            else
                term = term * rewrite.extreme(a, b, atom->kind == Atom::Kind::Max);
        }
        sum = sum + term;
    }
    return sum;
}

Formula operator+(const Formula& a, const Formula& b) {
    Formula sum = b.m_known ? a : Formula();
    for (const auto& [product, factor] : b.m_terms)
        sum.add(product, factor);
    return sum;
}

Formula operator*(const Formula& a, const Formula& b) {
    Formula result = a.m_known && b.m_known ? Formula(0) : Formula();
    for (const auto& [left, leftFactor] : a.m_terms) {
        for (const auto& [right, rightFactor] : b.m_terms) {
            Formula::Product product;
            std::ranges::merge(left, right, std::back_inserter(product), {}, &Formula::Atom::text,
                               &Formula::Atom::text);
            std::int64_t factor = 0;
            if (__builtin_mul_overflow(leftFactor, rightFactor, &factor))
                return {};
            result.add(product, factor);
        }
    }
    return result;
}

bool Formula::isNeverNegative() const {
    return isNeverNegative(3);
}

bool Formula::isNeverNegative(int depth) const {
    if (!m_known)
        return false;
    if (std::ranges::all_of(m_terms, [](const auto& term) {
            return term.second > 0 && std::ranges::all_of(term.first, &Atom::neverNegative);
        }))
        return true;
    // Otherwise by cases on one atom, with each of the things that it can be, or that bound it.
    for (const auto& [product, factor] : m_terms) {
        if (depth == 0 || product.size() != 1 || product.front()->kind == Atom::Kind::Symbol)
            continue;
        const Atom& atom = *product.front();
        Formula rest = *this;
        rest.m_terms.erase(product);
        if (atom.kind == Atom::Kind::Quotient) {
            const std::int64_t divisor = atom.right.number().value_or(0);
            // d*(x//d) lies between x - d + 1 and x; and a whole number above -1 is not negative.
            if (divisor > 0 &&
                (rest * divisor + (factor < 0 ? atom.left : atom.left - (divisor - 1)) * factor + (divisor - 1))
                    .isNeverNegative(depth - 1))
                return true;
            continue;
        }
        const auto holdsFor = [&](const Formula& side) { return (rest + side * factor).isNeverNegative(depth - 1); };
        const bool oneSuffices = (atom.kind == Atom::Kind::Max) == (factor > 0);
        if (oneSuffices ? holdsFor(atom.left) || holdsFor(atom.right) : holdsFor(atom.left) && holdsFor(atom.right))
            return true;
    }
    return false;
}

Formula Formula::extreme(const Formula& a, const Formula& b, bool isMax) {
    if (!a.m_known || !b.m_known)
        return {};
    if (a.number() && b.number())
        return (a.number() < b.number()) == isMax ? b : a;
    if ((a - b).isNeverNegative())
        return isMax ? a : b;
    if ((b - a).isNeverNegative())
        return isMax ? b : a;
    const bool inOrder = b.number() || (!a.number() && a.written() < b.written());
    Atom atom{isMax ? Atom::Kind::Max : Atom::Kind::Min, inOrder ? a : b, inOrder ? b : a};
    atom.text = formatted("{}({}, {})", isMax ? "max" : "min", atom.left.written(), atom.right.written());
    atom.neverNegative =
        isMax ? a.isNeverNegative() || b.isNeverNegative() : a.isNeverNegative() && b.isNeverNegative();
    return of(std::move(atom));
}

/// Long division. Unknown if something remains.
Formula Formula::dividedExactly(const Formula& a, const Formula& b) {
    const auto& [leading, leadingFactor] = *b.m_terms.begin();
    Formula quotient = 0;
    Formula rest = a;
    for (std::size_t step = 0; step < maxTerms && rest.m_known && !rest.m_terms.empty(); ++step) {
        const auto& [product, factor] = *rest.m_terms.begin();
        if (factor == INT64_MIN || factor % leadingFactor != 0 ||
            !std::ranges::includes(product, leading, {}, &Atom::text, &Atom::text))
            return {};
        Product left;
        std::ranges::set_difference(product, leading, std::back_inserter(left), {}, &Atom::text, &Atom::text);
        Formula term = 0;
        term.add(left, factor / leadingFactor);
        quotient = quotient + term;
        rest = rest - term * b;
    }
    return rest.number() == 0 ? quotient : Formula();
}

/// Whole multiples of the divisor move out of the quotient, so that equal quotients are written alike.
Formula Formula::dividedByNumber(const Formula& a, std::int64_t divisor) {
    Formula whole = 0;
    Formula rest = 0;
    std::int64_t common = divisor;
    for (const auto& [product, factor] : a.m_terms) {
        const std::int64_t remainder = factor % divisor;
        if (remainder == 0 || product.empty()) {
            whole.add(product, factor / divisor - (remainder < 0 ? 1 : 0));
            rest.add(product, remainder < 0 ? remainder + divisor : remainder);
        } else {
            rest.add(product, factor);
            common = std::gcd(common, remainder);
        }
    }
    if (rest.number())
        return whole;
    if (common > 1)
        return whole + dividedByNumber(dividedByNumber(rest, common), divisor / common);
    // (x//m + c)//n is (x + c*m)//(m*n).
    const Formula constant = rest.m_terms.rbegin()->first.empty() ? rest.m_terms.rbegin()->second : 0;
    const Formula bare = rest - constant;
    if (const Atom* inner = bare.soleAtom(); inner && inner->kind == Atom::Kind::Quotient && inner->right.number())
        return whole + floorDiv(inner->left + constant * inner->right, inner->right * divisor);
    const bool isPlain = rest.soleAtom() && rest.soleAtom()->kind != Atom::Kind::Quotient;
    return whole + of({Atom::Kind::Quotient, rest, divisor,
                       formatted("{}//{}", isPlain ? rest.written() : "(" + rest.written() + ")", divisor),
                       rest.isNeverNegative()});
}

Formula floorDiv(const Formula& a, const Formula& b) {
    if (!a.m_known || !b.m_known || b.number() == 0)
        return {};
    if (const std::optional<std::int64_t> divisor = b.number())
        return *divisor > 0 ? Formula::dividedByNumber(a, *divisor) : floorDiv(a * -1, b * -1);
    if (Formula exact = Formula::dividedExactly(a, b); exact.m_known)
        return exact;
    const auto operand = [](const Formula& f) {
        const bool isPlain = f.soleAtom() ? f.soleAtom()->kind != Formula::Atom::Kind::Quotient : f.number() >= 0;
        return isPlain ? f.written() : "(" + f.written() + ")";
    };
    return Formula::of({Formula::Atom::Kind::Quotient, a, b, operand(a) + "//" + operand(b),
                        a.isNeverNegative() && b.isNeverNegative()});
}

std::string Formula::written() const {
    std::string text;
    // What is added goes before what is taken away.
    for (const bool positive : {true, false}) {
        for (const auto& [product, factor] : m_terms) {
            if ((factor > 0) != positive)
                continue;
            const std::string size = std::to_string(factor).substr(positive ? 0 : 1);
            const bool standsAlone = product.size() == 1 && size == "1" && (positive || !text.empty());
            if (!text.empty())
                text += positive ? " + " : " - ";
            else if (!positive)
                text += "-";
            if (product.empty())
                text += size;
            else if (size != "1")
                text += size + "*";
            text += joined(product, "*", [standsAlone](const auto& atom) {
                return atom->kind == Atom::Kind::Quotient && !standsAlone ? "(" + atom->text + ")" : atom->text;
            });
        }
    }
    return text.empty() ? "0" : text;
}

std::string Formula::text() const {
    if (const Atom* atom = soleAtom(); atom && atom->kind == Atom::Kind::Symbol && !atom->writable)
        return atom->name();
    const bool writable =
        std::ranges::all_of(m_terms, [](const auto& term) { return std::ranges::all_of(term.first, &Atom::writable); });
    return m_known && writable ? written() : std::string();
}

} // namespace graft
