#pragma once

#include "core/samples/inputs.h"

namespace graft {

/// For after a failed run. Inference does not know all that kernels ask of a size, so this tries longer made-up inputs.
/// Gives `spec` with the first sizes at which the model runs. None if a kernel was not the cause, if no size is left to
/// Graft, if the model runs as it is, or if no size helps.
std::optional<InputSpec> withRunnableSizes(const Model& model, const InputSpec& spec, const RunError& failure,
                                           Runtime& runtime, const Progress& progress);

/// Returns `work(spec)`. If that fails for the sizes of made-up inputs, it is done once more with better ones.
template <class Work>
auto atRunnableSizes(const Model& model, const InputSpec& spec, Runtime& runtime, const Progress& progress,
                     const Work& work) {
    try {
        return work(spec);
    } catch (const RunError& failure) {
        const std::optional<InputSpec> better = withRunnableSizes(model, spec, failure, runtime, progress);
        if (!better)
            throw;
        return work(*better);
    }
}

} // namespace graft
