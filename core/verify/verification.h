#pragma once

#include "core/edit/editor.h"
#include "core/judge/tolerance.h"

namespace graft {

/// Whether edits kept what a model computes, as ONNX Runtime sees it.
struct Verification {
    enum class Result : std::uint8_t {
        /// The outputs agree.
        Passed,
        /// An output changed, or the runtime or ONNX's checker refuses the result.
        Failed,
        /// Nothing could be compared, mostly because the model did not run before the edits either.
        Untested,
        /// The result runs, and takes or gives something new, so there is nothing to compare it with.
        Runs,
    };

    Result result = Result::Passed;
    /// Whole sentences, or nothing if no edit promised anything. Of a failure, they do not name the command.
    std::string text;
    /// Of a failure: the serial and the line of the step that made it.
    std::uint64_t serial = 0;
    std::string line;
    /// The failure is that the result does not run, which a later edit may mend.
    bool isBroken = false;
};

struct VerifyOptions {
    /// Is asked for the model before the edits. If it is empty, inputs are made up.
    TrialInputSource inputs;
    ChosenTolerance tolerance;
    /// Every edit must keep the outputs, and not only those whose commands promise it.
    bool isStrict = false;
};

/// Work for any thread, which verifies the applied steps from `first` on.
std::function<Verification(const Progress&)> verificationOf(const Editor& editor, std::size_t first,
                                                            VerifyOptions options = {});

} // namespace graft
