#pragma once

#include "core/ops/catalogue.h"

namespace graft {

// What ONNX's schemas say only in prose about an attribute.

/// The values that a string attribute takes; none if any text will do. `op` may be null.
std::vector<std::string> attributeChoices(const OpDef* op, std::string_view attribute);
/// An int attribute that is 0 or 1.
bool isSwitchAttribute(std::string_view attribute);
/// An int attribute that holds an element type.
bool isElementTypeAttribute(std::string_view attribute);

} // namespace graft
