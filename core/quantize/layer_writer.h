#pragma once

#include "core/quantize/calibration.h"

namespace graft {

/// One layer, with the form that it is to take.
struct LayerChange {
    const Layer& layer;
    Form form = Form::Float;
    /// Null for float. A table that shares the blocks of a product has those here, with their form.
    const StoredWeight* weight = nullptr;
};

/// A copy of the model whose layers have those forms. The node that does a layer's work keeps its id and its name.
Model writeLayers(const Model& model, std::span<const LayerChange> changes, const Calibration& calibration,
                  const QuantizeOptions& options);

} // namespace graft
