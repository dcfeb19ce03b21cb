#include "core/formula/condition.h"

#include "core/base/format.h"

#include <algorithm>

namespace graft {

std::optional<bool> Condition::holds() const {
    if (left.number() && right.number())
        return holdsAt({});
    if (kind == Kind::Multiple)
        return modulo(left, right).number().transform([](std::int64_t rest) { return rest == 0; });
    if (left.is(right) || (kind == Kind::Broadcast && (left.is(1) || right.is(1))) ||
        (kind == Kind::AtMost && (right - left).isNeverNegative()))
        return true;
    const bool never = kind != Kind::Broadcast && ((left - right - 1).isNeverNegative() ||
                                                   (kind == Kind::Equal && (right - left - 1).isNeverNegative()));
    return never ? std::optional(false) : std::nullopt;
}

std::optional<bool> Condition::holdsAt(const Formula::SizeOf& valueOf) const {
    const std::optional<std::int64_t> a = left.valueAt(valueOf);
    const std::optional<std::int64_t> b = right.valueAt(valueOf);
    if (!a || !b)
        return std::nullopt;
    if (kind == Kind::Multiple)
        return *b == 0 ? *a == 0 : *b == -1 || *a % *b == 0;
    return kind == Kind::AtMost ? *a <= *b : *a == *b || (kind == Kind::Broadcast && (*a == 1 || *b == 1));
}

std::vector<std::string> Condition::symbols() const {
    std::vector<std::string> names;
    std::ranges::set_union(left.symbols(), right.symbols(), std::back_inserter(names));
    return names;
}

std::string Condition::text() const {
    if (kind == Kind::Multiple)
        return formatted("{} is a multiple of {}", left.text(), right.text());
    if (const auto terms = right.terms();
        kind == Kind::AtMost && left.number() && !right.number() && terms.size() == 1 && terms[0].second > 1)
        return Condition{kind, ceilDiv(left, terms[0].second), terms[0].first}.text();
    const bool turned = left.number().has_value();
    const std::string first = (turned ? right : left).text();
    const std::string second = (turned ? left : right).text();
    if (kind == Kind::Broadcast)
        return turned || right.number() ? formatted("{} is 1 or {}", first, second)
                                        : formatted("{} = {}, unless one is 1", first, second);
    if (kind == Kind::Equal)
        return formatted("{} = {}", first, second);
    return formatted("{} {} {}", first, turned ? "≥" : "≤", second);
}

} // namespace graft
