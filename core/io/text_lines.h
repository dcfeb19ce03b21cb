#pragma once

#include "core/model/error.h"

#include <map>
#include <string>
#include <vector>

namespace graft {

struct TextLine {
    /// From 1.
    int number = 0;
    std::string text;
};

/// All the mistakes in a file, each on a printable line of the message.
class LineErrors : public Error {
public:
    LineErrors(const std::string& source, const std::multimap<int, std::string>& mistakes);
};

/// The trimmed lines of a file that a user wrote, without blank ones and those that start with "#".
std::vector<TextLine> textLines(const std::string& bytes);

} // namespace graft
