#pragma once

#include "core/placement/placement.h"
#include "core/profile/kernel_origins.h"
#include "core/profile/runtime_events.h"

namespace graft {

// The nodes behind the kernels of other providers than the CPU's, which cannot write an optimized model to trace.

/// By the kernel's name.
using OriginsByName = std::map<std::string, KernelOrigin>;

/// The number, from 0, that the runtime gave a kernel which a provider compiled. None for any other kernel.
std::optional<std::size_t> partitionNumberOf(const RuntimeEvents::Kernel& kernel);

/// For a run copy of the model that `placement` is of.
OriginsByName originsByPlacement(const RuntimeEvents& events, const Placement& placement);

/// For a profile from elsewhere, whose other kernels `origins` has already. A node that none of those names goes to
/// the first partition that ran after all that it reads was there.
void inferPartitions(const Model& model, const Shapes& shapes, const RuntimeEvents& events, OriginsByName& origins);

} // namespace graft
