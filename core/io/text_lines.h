#pragma once

#include "core/base/error.h"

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

/// The bytes of a text file as UTF-8, whichever byte-order mark they have. With no mark they stay as they are, since
/// names and strings in a model may be any bytes. Throws, naming `source`, if they are no text.
std::string decodedText(std::string bytes, const std::string& source);

/// Every line as it stands, whether it ends in LF, CRLF or CR.
std::vector<TextLine> splitLines(std::string_view text);

/// The trimmed lines of a file that a user wrote, without blank ones and those that start with "#".
std::vector<TextLine> textLines(const std::string& bytes, const std::string& source = "The file");

} // namespace graft
