#pragma once

#include "core/runtime/run_session.h"

namespace graft {

/// A model that stays loaded in a runtime for as long as this object lives, to be run on one set of inputs after
/// another. Several can be loaded at once.
class ResidentModel {
public:
    /// `wanted` are values of the main graph. Nothing is loaded until the first run.
    ResidentModel(const Model& model, const Shapes& shapes, Runtime& runtime, std::vector<ValueId> wanted,
                  RuntimeOptions options);
    ~ResidentModel();
    ResidentModel(const ResidentModel&) = delete;
    ResidentModel& operator=(const ResidentModel&) = delete;

    /// Values that stay in the runtime between runs, each with its key. RunCall tells how long they last.
    struct Holding {
        /// Wanted values that are left there, and not returned.
        std::map<ValueId, std::string> outputs;
        /// Inputs that are taken from there. They must have been among the inputs of load().
        std::map<ValueId, std::string> inputs;
    };

    /// For inputs of the types that these have. It does nothing if the model is loaded. Throws RunError.
    void load(const ValueData& inputs, const Progress& progress);
    /// Returns the wanted values. Throws RunError.
    ValueData run(const ValueData& inputs, const Progress& progress, const Holding& holding = {});

private:
    Runtime& m_runtime;
    RunCopier m_copier;
    std::vector<ValueId> m_wanted;
    RuntimeOptions m_options;
    std::optional<ModelHandle> m_handle;
    /// The inputs that the wanted values depend on, by their names.
    std::set<std::string> m_usedInputs;
};

} // namespace graft
