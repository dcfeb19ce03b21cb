#pragma once

#include "core/base/json.h"
#include "core/compare/comparison.h"
#include "core/compare/output_gates.h"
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
        /// The tensors in `recording`, from the modules of the framework that the model came from.
        Recording,
        /// The model on the runtime and the provider that it is given, against itself on the reference.
        Provider,
    };

    Model model;
    Rival rival = Rival::OtherModel;
    Model other;
    /// Errors are measured against `other`, as when that is the model before the user's edits.
    bool otherIsReference = false;
    CompareOptions options;
    std::filesystem::path recording;
    OutputGates gates;
    /// If it is given with another model, the first runs there, and both run whole.
    ReferenceChoice reference;
};

struct CompareResult {
    /// The comparison is in the ids of this model.
    Model model;
    Comparison comparison;
    /// A sentence for each threshold that is missed.
    std::vector<std::string> failedGates;

    QJsonObject toJson() const;
};

CompareResult runJob(const CompareRequest& request, const JobContext& context);

} // namespace graft
