#pragma once

#include "core/base/json.h"
#include "core/compare/comparison.h"

namespace graft {

struct CompareRequest {
    enum class Rival : std::uint8_t {
        OtherModel,
        /// What the runtime's optimisation makes of the model.
        Optimised,
        /// The model less its Q/DQ pairs on activations.
        Unquantised,
        /// The model on the engine that `options` name.
        Engine,
    };

    Model model;
    Rival rival = Rival::OtherModel;
    Model other;
    /// Errors are measured against `other`, as when that is the model before the user's edits.
    bool otherIsReference = false;
    CompareOptions options;
};

Comparison runJob(const CompareRequest& request, const Progress& progress);

QJsonObject comparisonJson(const Model& model, const Comparison& comparison);

} // namespace graft
