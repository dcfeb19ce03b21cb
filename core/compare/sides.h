#pragma once

#include "core/compare/comparison.h"
#include "core/runtime/runtime.h"

namespace graft {

/// What the user has said of the side that another runtime or provider is held to.
struct ReferenceChoice {
    /// By default the same runtime if the other side has a provider, and else the one that is built in.
    std::optional<RuntimeInstall> install;
    /// By default the CPU's.
    std::optional<std::string> provider;
    std::map<std::string, std::string> providerOptions;

    bool isGiven() const { return install || provider; }
    std::unique_ptr<Runtime> runtimeBeside(const Runtime& tested, const RuntimeOptions& options) const;
    /// A CPU that stands against a provider does not optimize, so that it computes what the model says.
    RuntimeOptions optionsBeside(const RuntimeOptions& tested) const;
};

/// A model and where it runs.
struct ComparedSide {
    const Model& model;
    Runtime& runtime;
    RuntimeOptions options;
};

/// "OpenVINO on ONNX Runtime 1.24.1".
std::string sideText(Runtime& runtime, const RuntimeOptions& options, const Progress& progress);

/// Runs both models whole, so that each is fused and partitioned as it would be when shipped. If an output differs,
/// they are run again with the results of one more node as outputs, to find by halves where they part. So the
/// comparison has only the values that were looked at. It takes the inputs and the tolerance from `options`.
Comparison compareSides(const ComparedSide& reference, const ComparedSide& tested, const CompareOptions& options,
                        const Progress& progress);

} // namespace graft
