#include "core/base/format.h"

namespace graft {

std::string formattedFrom(std::string_view format, std::format_args args) {
    return std::vformat(format, args);
}

} // namespace graft
