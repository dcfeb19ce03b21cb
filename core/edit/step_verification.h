#pragma once

#include "core/edit/editor.h"
#include "core/judge/tolerance.h"
#include "core/verify/verification.h"

namespace graft {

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
