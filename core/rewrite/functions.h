#pragma once

#include "core/surgery/rewrite.h"

namespace graft {

/// The local function of that domain, name and overload, if any.
GraphId findFunction(const Model& model, const onnx::FunctionProto& like);
/// Adds the function or replaces that one, and has the model import what it needs.
GraphId putFunction(Rewrite& work, onnx::FunctionProto function);
/// Those of `candidates` that the main graph never comes to call, with the imports that only they needed. Returns how
/// many.
std::size_t dropUnusedFunctions(Transaction& transaction, std::vector<GraphId> candidates);
/// Makes the functions of another model, whose opsets must be this one's, this model's too, renamed where a name is
/// taken by a different one. Returns its main graph, ready to be spliced in.
onnx::GraphProto adoptModel(Rewrite& work, GraphId into, const Model& other);

} // namespace graft
