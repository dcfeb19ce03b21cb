#pragma once

#include "core/model/model.h"

namespace graft {

/// The nodes that one kernel came from.
struct KernelOrigin {
    std::vector<NodeId> nodes;
    /// It only converts a type or a layout for a neighbour, whose nodes these are.
    bool isInserted = false;
    /// Set if a provider compiled those nodes into one. From 0.
    std::optional<std::size_t> partition;
};

/// For each node of `optimised`, which the runtime made of a run copy of `source`.
Table<NodeId, KernelOrigin> kernelOrigins(const Model& source, const Model& optimised);

} // namespace graft
