#pragma once

#include <cstdint>
#include <string>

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

} // namespace graft
