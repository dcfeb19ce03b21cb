#pragma once

#include <string>

namespace graft {

/// Text in lower case, with the British forms of the words that Graft's commands hold spelled as ONNX spells them:
/// "optimised" becomes "optimized", and "colour" becomes "color".
std::string withAmericanSpelling(std::string lowerCaseText);

} // namespace graft
