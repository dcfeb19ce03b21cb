#pragma once

#include "core/ops/catalogue.h"

namespace graft {

/// The ops of a text in the format of docs/declaring-ops.md. Throws LineErrors, which name `source`.
std::vector<OpDef> parseDeclarations(const std::string& bytes, const std::string& source);

/// A declaration that fits the node, for the user to complete. `typeOf` may give null.
std::string draftDeclaration(const Model& model, NodeId id,
                             const std::function<const onnx::TypeProto*(ValueId)>& typeOf);

} // namespace graft
