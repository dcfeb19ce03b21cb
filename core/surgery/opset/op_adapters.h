#pragma once

#include "core/surgery/opset/conversion.h"

namespace graft {

// Adapters for the ops whose meaning, and not only whose form, differs between two versions.

void slopeToLastAxes(Conversion& prelu);
void maskToBooleans(Conversion& dropout);
void maskToFloats(Conversion& dropout);
void resizeToUpsample(Conversion& node);
void resizeTo10(Conversion& node);
void resizeTo11(Conversion& node);
void reshapeTo13(Conversion& node);
void averagePoolTo18(Conversion& node);
void averagePoolTo19(Conversion& node);

} // namespace graft
