#pragma once

#include "core/placement/placement.h"

namespace graft {

/// As findPlacement(), for a model that calls no local function. Its reasons are only those of the runtime's log.
Placement placeNodes(const Model& model, const Shapes& shapes, const RuntimeOptions& options, Runtime& runtime,
                     const Progress& progress);

} // namespace graft
