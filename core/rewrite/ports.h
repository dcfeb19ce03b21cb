#pragma once

#include "core/model/transaction.h"

namespace graft {

/// Makes a value the last input, or gives an input this declaration. It stops being a weight or a node's output.
void makeInput(Transaction& transaction, ValueId id, onnx::ValueInfoProto declaration);
/// Changes the type that an input declares, and nothing else.
void declareInput(Transaction& transaction, ValueId id, const std::function<void(onnx::TypeProto&)>& change);

} // namespace graft
