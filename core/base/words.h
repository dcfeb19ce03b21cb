#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft {

using Words = std::vector<std::string>;

/// Splits a line as a POSIX shell does, with `'…'`, `"…"`, `$'…\xNN'`, backslashes and `#` comments, and no expansion.
Words splitWords(std::string_view line);
/// One line of UTF-8 that splits back into the same words, whatever bytes they hold.
std::string joinWords(const Words& words);

} // namespace graft
