#pragma once

#include <string_view>
#include <vector>

namespace graft {

// What ONNX's schemas say only in prose about an attribute.

/// The values that a string attribute takes; none if any text will do.
std::vector<std::string_view> attributeChoices(std::string_view opType, std::string_view attribute);
/// An int attribute that is 0 or 1.
bool isSwitchAttribute(std::string_view attribute);
/// An int attribute that holds an element type.
bool isElementTypeAttribute(std::string_view attribute);

} // namespace graft
