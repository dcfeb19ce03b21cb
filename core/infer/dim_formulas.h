#pragma once

#include "core/formula/formula.h"

#include <onnx/onnx_pb.h>

namespace graft {

// A formula travels in a TypeProto as the text of a `dim_param`, so that libonnx's rules carry it along like a name.

/// A text that is not exactly how a formula is written, such as "batch-size", is a name.
Formulas readDims(const onnx::TensorShapeProto& shape);
/// Leaves `dim` alone if the formula is unknown.
void writeDim(const Formula& formula, onnx::TensorShapeProto::Dimension& dim);

} // namespace graft
