#pragma once

#include "core/infer/symbols.h"
#include "core/model/tensor.h"
#include "core/runtime/runtime_options.h"

namespace graft {

/// One input of a profiled run.
struct ProfiledInput {
    std::string name;
    /// "float32", or "sequence of 4" for what is no tensor.
    std::string type;
    Dims dims;
    /// Stands for its elements, which can decide how much a model has to do.
    std::string digest;
};

/// What was profiled and how, as far as it decides whether two profiles can be set against each other. A part that
/// is not known is left out: older files and imported profiles have few.
struct ProfileSetup {
    std::vector<ProfiledInput> inputs;
    /// Of the inputs' free sizes.
    DimValues sizes;
    /// By their keys in a profile's JSON.
    std::map<std::string, std::string> settings;
    /// The processor and the number of its cores that were at hand.
    std::string machine;
    bool isImported = false;

    /// Of a run on this machine.
    static ProfileSetup of(const Model& model, const std::map<ValueId, Datum>& inputs, const RuntimeOptions& runtime,
                           int warmUp);
    /// The text of a setting, which is empty if it is not known.
    std::string setting(const std::string& key) const;
};

/// Throws, with both sizes, if any input has another shape than it had.
void requireSameSizes(const ProfileSetup& now, const ProfileSetup& before);
/// All else that differs, each as a phrase: "threads: 1 then, 4 now".
std::vector<std::string> differencesBetween(const ProfileSetup& now, const ProfileSetup& before);

} // namespace graft
