#include "core/formula/solving.h"

#include "core/base/text.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace graft {
namespace {

using enum Condition::Kind;

bool isLoneSymbol(const Formula& formula) {
    const std::vector<std::string> names = formula.symbols();
    return names.size() == 1 && formula.is(Formula::symbol(names.front()));
}

/// Without the factors that both sides share, and with what is taken away moved to the other side.
Condition balanced(Condition condition) {
    Formula difference = condition.left - condition.right;
    for (const std::string& name : difference.symbols())
        if (const Formula quotient = floorDiv(difference, Formula::symbol(name));
            (quotient * Formula::symbol(name)).is(difference) && !quotient.number())
            difference = quotient;
    if (!difference.isKnown() || difference.number())
        return condition;
    std::int64_t common = 0;
    for (const auto& [product, factor] : difference.terms())
        common = std::gcd(common, factor == INT64_MIN ? 1 : factor);
    condition.left = condition.right = 0;
    for (const auto& [product, factor] : difference.terms()) {
        if (factor > 0)
            condition.left = condition.left + product * (factor / common);
        else
            condition.right = condition.right - product * (factor / common);
    }
    if (condition.kind == Equal && isLoneSymbol(condition.right) && !isLoneSymbol(condition.left))
        std::swap(condition.left, condition.right);
    return condition;
}

/// A Slice clamps its bounds. Where the sides agree as long as no clamp bites, the condition is that none does.
std::optional<std::vector<Condition>> withoutClamps(const Condition& condition) {
    constexpr int maxClamps = 4;
    for (int choices = 0; choices < 1 << maxClamps; ++choices) {
        std::vector<Condition> limits;
        const Formula difference =
            (condition.left - condition.right)
                .rewritten({.extreme = [&](const Formula& a, const Formula& b, bool isMax) {
                    const bool takesFirst = limits.size() >= maxClamps || (choices >> limits.size() & 1) == 0;
                    limits.push_back({AtMost, takesFirst == isMax ? b : a, takesFirst == isMax ? a : b});
                    return takesFirst ? a : b;
                }});
        if (limits.empty())
            break;
        if (difference.is(0))
            return limits;
    }
    return std::nullopt;
}

constexpr std::int64_t probed = 4096;

/// The period that the sizes in the upper half of those probed have, if any.
std::optional<std::int64_t> periodOf(const std::vector<bool>& fits) {
    for (std::int64_t period = 1; period <= probed / 8; ++period)
        if (std::ranges::all_of(std::views::iota(probed / 2, probed - period),
                                [&](std::int64_t x) { return fits[x] == fits[x + period]; }))
            return period;
    return std::nullopt;
}

Solution periodic(const std::string& symbol, const std::vector<bool>& residues) {
    const std::int64_t period = std::ssize(residues);
    const std::int64_t above = std::ranges::find(residues, false) - residues.begin();
    const std::int64_t below = std::ranges::find(residues | std::views::reverse, false) - residues.rbegin();
    if (above == 0 || above + below != std::ranges::count(residues, true)) {
        auto fitting = std::views::iota(std::int64_t{0}, period) |
                       std::views::filter([&](std::int64_t r) { return residues[r]; }) | std::ranges::to<std::vector>();
        return {formatted("{} % {} is {}", symbol, period,
                          joined(fitting, " or ", [](std::int64_t r) { return std::to_string(r); })),
                probed / period * period + above};
    }
    const std::string less = below > 0 ? formatted("{} less", below) : "";
    const std::string more = above > 1 ? formatted("{} more", above - 1) : "";
    const std::string slack = less + (less.empty() || more.empty() ? "" : " or ") + more;
    return {
        formatted("{} is a multiple of {}{}", symbol, period, slack.empty() ? "" : formatted(" (or up to {})", slack)),
        probed / period * period + above};
}

std::optional<std::vector<Solution>> finite(const std::string& symbol, const std::vector<bool>& fits) {
    const auto sizes = std::views::iota(std::int64_t{1}, probed) |
                       std::views::filter([&](std::int64_t x) { return fits[x]; }) | std::ranges::to<std::vector>();
    if (sizes.empty())
        return std::nullopt;
    if (sizes.size() == 1)
        return {{{formatted("{} = {}", symbol, sizes.front()), sizes.back() + 1, sizes.front()}}};
    if (sizes.back() - sizes.front() + 1 == std::ssize(sizes))
        return {{{formatted("{} ≤ {} ≤ {}", sizes.front(), symbol, sizes.back()), sizes.back() + 1}}};
    if (sizes.size() <= 4)
        return {
            {{formatted("{} is {}", symbol, joined(sizes, " or ", [](std::int64_t x) { return std::to_string(x); })),
              sizes.back() + 1}}};
    return std::nullopt;
}

} // namespace

std::vector<Condition> simplified(const Condition& condition) {
    if (condition.kind == Multiple)
        return {condition};
    if (condition.kind == AtMost)
        return {balanced(condition)};
    if (std::optional<std::vector<Condition>> limits = withoutClamps(condition)) {
        for (Condition& limit : *limits) {
            // An input that is cut down to a length, as a mask is, is meant to have that length.
            if (isLoneSymbol(limit.right) && !limit.left.number())
                limit = {Equal, limit.right, limit.left, true};
            else
                limit = balanced(limit);
        }
        std::erase_if(*limits, [](const Condition& limit) { return limit.holds().has_value(); });
        return *limits;
    }
    if (condition.kind == Broadcast && condition.symbols().size() == 1)
        return {condition};
    return {balanced({Equal, condition.left, condition.right, condition.assumed || condition.kind == Broadcast})};
}

bool implies(const Condition& strong, const Condition& weak) {
    const Formula slack = weak.right - weak.left;
    if (weak.kind == Equal && strong.kind == Equal && !strong.assumed && weak.assumed)
        return slack.is(strong.right - strong.left) || slack.is(strong.left - strong.right);
    return weak.kind == AtMost && strong.kind == AtMost && !slack.is(strong.right - strong.left) &&
           (slack - (strong.right - strong.left)).isNeverNegative();
}

std::optional<std::vector<Solution>> solveFor(const std::string& symbol, std::span<const Condition> conditions) {
    const auto fitsAt = [&conditions](std::int64_t x) {
        const Formula::SizeOf sizeOf = [x](const std::string&) { return std::optional(x); };
        return std::ranges::all_of(conditions,
                                   [&sizeOf](const Condition& condition) { return condition.holdsAt(sizeOf) == true; });
    };
    for (const Condition& condition : conditions) {
        const std::optional<std::int64_t> size = condition.right.number();
        if (size && condition.kind == Equal && isLoneSymbol(condition.left) && fitsAt(*size))
            return {{{condition.text(), *size + 1, size}}};
    }
    // What lies beyond the sizes probed could not be seen.
    for (const Condition& condition : conditions)
        for (const auto& [fixed, other] :
             {std::pair(condition.left, condition.right), std::pair(condition.right, condition.left)})
            if (fixed.number() && condition.kind != Multiple &&
                other.valueAt([](const std::string&) { return std::optional(probed / 2); }) <= fixed.number())
                return std::nullopt;

    std::vector<bool> fits(probed);
    for (std::int64_t x = 1; x < probed; ++x)
        fits[x] = fitsAt(x);
    const std::optional<std::int64_t> period = periodOf(fits);
    if (!period)
        return std::nullopt;
    const std::int64_t start = (probed / 2 + *period) / *period * *period;
    const std::vector<bool> residues(fits.begin() + start, fits.begin() + start + *period);
    constexpr std::int64_t far = 1 << 20;
    for (std::int64_t r = 0; r < *period; ++r)
        if (fitsAt(far * *period + r) != residues[r])
            return std::nullopt;
    if (!std::ranges::contains(residues, true))
        return finite(symbol, fits);

    std::vector<Solution> solutions;
    if (*period > 1)
        solutions.push_back(periodic(symbol, residues));
    for (std::int64_t x = start; x > 0; --x) {
        if (fits[x] || !residues[x % *period])
            continue;
        const std::int64_t least = std::find(fits.begin() + x, fits.end(), true) - fits.begin();
        solutions.push_back({formatted("{} ≥ {}", symbol, least), x});
        break;
    }
    return solutions;
}

} // namespace graft
