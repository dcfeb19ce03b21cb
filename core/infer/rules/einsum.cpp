#include "core/infer/rules/einsum.h"

namespace graft {

std::optional<EinsumSizes> einsumSizes(const SymbolicNode& node) {
    std::string equation = node.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string left = equation.substr(0, arrow);
    EinsumSizes sizes;
    std::map<char, Side> leaders;
    std::size_t slot = 0;
    for (const auto part : std::views::split(left, ',')) {
        const std::string_view term(part);
        const std::optional<Formulas> shape = node.shape(slot);
        const std::size_t dots = std::min(term.find("..."), term.size());
        const std::size_t count = dots < term.size() ? term.size() - 3 : term.size();
        if (!shape || shape->size() < count)
            return std::nullopt;
        for (std::size_t i = 0; i < count; ++i) {
            const char letter = term[i < dots ? i : i + 3];
            const Side side{slot, Side::Part::Dimension, i < dots ? i : shape->size() - count + i};
            Formula& known = sizes.letters.try_emplace(letter, 1).first->second;
            if (known.is(1))
                leaders[letter] = side;
            node.match(leaders[letter], side, Condition::Kind::Broadcast);
            known = broadcastDim(known, (*shape)[side.index]);
        }
        const auto first = shape->begin() + static_cast<std::ptrdiff_t>(dots);
        sizes.elided = broadcast(sizes.elided, {first, first + static_cast<std::ptrdiff_t>(shape->size() - count)});
        ++slot;
    }
    std::string right = arrow == std::string::npos ? "..." : equation.substr(arrow + 2);
    for (const auto& [letter, size] : sizes.letters)
        if (arrow == std::string::npos && std::ranges::count(left, letter) == 1)
            right += letter;
    constexpr std::size_t ellipsisLength = 3;
    for (std::size_t i = 0; i < right.size();) {
        if (right[i] == '.') {
            sizes.output.append_range(sizes.elided);
            i += ellipsisLength;
        } else {
            sizes.output.push_back(sizes.letters[right[i]]);
            ++i;
        }
    }
    return sizes;
}

} // namespace graft
