#pragma once

#include <format>

namespace graft {

std::string formattedFrom(std::string_view format, std::format_args args);

/// std::format, compiled once: each file that calls the standard one takes two seconds longer to build.
template <class... Args>
std::string formatted(std::format_string<Args...> format, Args&&... args) {
    return formattedFrom(format.get(), std::make_format_args(args...));
}

} // namespace graft
