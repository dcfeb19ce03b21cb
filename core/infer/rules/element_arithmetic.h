#pragma once

#include "core/infer/element.h"

namespace graft {

// What ONNX's ops make of single elements. `type` is that of the inputs, and the result is unknown for any other op.

/// "Fmod" is Mod with that attribute.
Element combineElements(std::string_view op, int type, const Element& a, const Element& b);
Element changeElement(std::string_view op, int type, const Element& a);
Element castElement(const Element& a, int to);

} // namespace graft
