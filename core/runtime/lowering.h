#pragma once

#include "core/infer/shapes.h"

namespace graft {

// Saying a run copy in the versions of an older runtime. The user's model is never changed.

/// The newest versions that a runtime loads.
struct RuntimeLimits {
    int irVersion = 0;
    int opset = 0;
    /// For messages: "ONNX Runtime 1.24.2".
    std::string name;
};

/// Only the worker knows the runtime's limits, and only Graft the types. So this notes, on those nodes of a run copy
/// that may have to be lowered, the element type and rank of each input.
void noteInputTypes(onnx::ModelProto& copy, const Model& model, const Shapes& shapes);

/// A sentence that names a release which loads that opset.
std::string runtimeThatTakes(int opset);
/// Of the default domain, in the main graph or any function.
int newestOpsetIn(const onnx::ModelProto& model);
/// Makes it compute the same within those limits, or throws a sentence that names the node or the type.
void lowerVersions(onnx::ModelProto& model, const RuntimeLimits& limits);

/// Whether a node of the user's model computes the same, as it stands, if its graph imports that older opset.
bool meansTheSameAt(const Model& model, const Shapes& shapes, NodeId id, int olderOpset);

} // namespace graft
