#pragma once

#include "core/check/output_comparison.h"
#include "core/edit/editor.h"
#include "core/run/inputs.h"

namespace graft {

/// Whether edits kept what a model computes, as ONNX Runtime sees it.
struct Verification {
    enum class Result : std::uint8_t {
        /// The outputs agree, or where an edit is meant to give others, the model runs.
        Passed,
        /// An output changed, or the runtime refuses the result or crashes on it.
        Failed,
        /// The model did not run before the edits either.
        Untested,
    };

    Result result = Result::Passed;
    /// Whole sentences. Of a failure, they do not name the command.
    std::string text;
    /// Of a failure: the serial and the line of the step that made it.
    std::uint64_t serial = 0;
    std::string line;
    /// The failure is that the result does not run, which a later edit may mend.
    bool isBroken = false;
};

struct VerifyOptions {
    /// For the model before the edits. What is not given is generated, at two sizes.
    InputSpec inputs;
    ChosenTolerance tolerance;
};

/// Work for any thread, which verifies the applied steps from `first` on.
std::function<Verification(const Progress&)> verificationOf(const Editor& editor, std::size_t first,
                                                            VerifyOptions options = {});

} // namespace graft
