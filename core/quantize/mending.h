#pragma once

#include "core/check/quantization_faults.h"
#include "core/surgery/rewrite.h"

namespace graft {

/// Mends that fault throughout a model that is quantized already, and notes what it did.
void mendQuantization(Rewrite& work, QuantizationFault fault);

} // namespace graft
