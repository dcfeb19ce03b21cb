#pragma once

#include "core/model/model.h"
#include "core/model/tensor.h"

namespace graft {

/// A weight, or the output of a Constant node that no caller of a function sets.
bool hasStoredData(const Model& model, ValueId id);
/// A Constant node with such an output.
bool holdsStoredData(const Model& model, NodeId id);
/// Of such a value, with no reading. For a sparse one, of the dense tensor.
Tensor storedShape(const Model& model, ValueId id);
/// Of such a value. A sparse one is made dense. Throws beyond 2 GiB.
Tensor loadStoredData(const Model& model, ValueId id);
/// Up to that many of its first elements as a vector, with no more read than that. Of a sparse one, those that it
/// lists.
Tensor loadStoredStart(const Model& model, ValueId id, std::size_t most);

} // namespace graft
