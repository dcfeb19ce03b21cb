#pragma once

#include "core/base/json.h"
#include "core/compare/sides.h"
#include "core/jobs/job_context.h"

namespace graft {

/// Asks to run a model beside a rival, value by value.
struct CompareRequest {
    enum class Rival : std::uint8_t {
        OtherModel,
        /// What the runtime's optimisation makes of the model.
        Optimised,
        /// The model less its Q/DQ pairs on activations.
        Unquantised,
        /// The model on the engine that `options` name.
        Engine,
        /// The model on the runtime and the provider that it is given, against itself on the reference.
        Provider,
    };

    Model model;
    Rival rival = Rival::OtherModel;
    Model other;
    /// Errors are measured against `other`, as when that is the model before the user's edits.
    bool otherIsReference = false;
    CompareOptions options;
    /// If it is given with another model, the first runs there, and both run whole.
    ReferenceChoice reference;
};

struct CompareResult {
    /// The comparison is in the ids of this model.
    Model model;
    Comparison comparison;

    QJsonObject toJson() const;
};

CompareResult runJob(const CompareRequest& request, const JobContext& context);

} // namespace graft
