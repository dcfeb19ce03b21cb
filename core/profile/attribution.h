#pragma once

#include "core/infer/shapes.h"
#include "core/profile/kernel_origins.h"
#include "core/profile/profile.h"

namespace graft {

/// Fills in the kernels, the nodes and the timeline of a profile that has its latency.
struct Attribution {
    /// The model that the origins are nodes of, with the shapes of the profiled run.
    const Model& model;
    const Shapes& shapes;
    std::function<KernelOrigin(const RuntimeEvents::Kernel&)> originOf;
    /// From a node of `model` to those of the profile's.
    std::function<std::vector<NodeId>(NodeId)> lineageOf;

    void apply(const RuntimeEvents& events, Profile& profile) const;
};

} // namespace graft
