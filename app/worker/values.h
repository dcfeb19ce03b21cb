#pragma once

#include "core/model/tensor.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace graft {

/// ONNX's number for a type that the runtime reports.
int fromRuntimeType(int type);
/// Borrows the bytes of tensors.
Ort::Value toValue(const Datum& datum);
Datum toDatum(Ort::Value value);

} // namespace graft
