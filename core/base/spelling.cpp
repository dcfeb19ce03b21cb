#include "core/base/spelling.h"

#include <array>
#include <string_view>

namespace graft {

std::string withAmericanSpelling(std::string lowerCaseText) {
    constexpr auto stems = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"optimis", "optimiz"},
        {"quantis", "quantiz"},
        {"normalis", "normaliz"},
        {"colou", "colo"},
        {"neighbou", "neighbo"},
    });
    for (const auto& [british, american] : stems)
        for (auto at = lowerCaseText.find(british); at != std::string::npos; at = lowerCaseText.find(british, at + 1))
            lowerCaseText.replace(at, british.size(), american);
    return lowerCaseText;
}

} // namespace graft
