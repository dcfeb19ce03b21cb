#pragma once

#include "core/quantize/sample_sets.h"
#include "core/runtime/runtime.h"

namespace graft {

/// Runs a model on many samples. A large model is cut into stages, of which only one is loaded at a time: all samples
/// pass through it, and what later stages need of them waits on the shelf.
class StagedRun {
public:
    /// `wanted` are values of the main graph.
    StagedRun(const Model& model, std::span<const ValueId> wanted, Runtime& runtime, Shelf& shelf,
              RuntimeOptions options);

    using OnValues = std::function<void(std::size_t sample, const ValueData&)>;

    /// Gives all wanted values of a sample at once. Throws RunError.
    void run(std::span<const ShelvedSample> samples, const OnValues& onValues, const Progress& progress);
    /// Gives each wanted value in the stage that makes it, so none has to wait. `afterStage` gets the progress for its
    /// own work.
    void watch(std::span<const ShelvedSample> samples, const OnValues& onValues,
               const std::function<void(const Progress&)>& afterStage, const Progress& progress);
    /// Gives each stage, ready to be run on these inputs.
    void forEachRequest(ValueData inputs, const std::function<void(const RuntimeRequest&)>& visit,
                        const Progress& progress);

    bool hasSeveralStages() const { return m_stages.size() > 1; }

private:
    struct Stage {
        std::vector<NodeId> nodes;
        /// What it makes that is wanted, or that a later stage reads.
        std::vector<ValueId> results;
    };

    void cutIntoStages(std::span<const ValueId> wanted);
    using OnStage = std::function<void(std::size_t sample, const ValueData& given, const ValueData& made)>;
    void runStage(std::size_t index, std::span<const ShelvedValues> states, const OnStage& onStage,
                  const Progress& progress);
    ValueData runRequest(const Stage& stage, ModelHandle handle, RunCall call, const ValueData& given,
                         const Progress& progress);
    /// Brings the state of a sample past a stage.
    void carryOn(std::size_t index, ShelvedValues& state, const ValueData& given, ValueData made, bool keepsWanted);

    const Model& m_model;
    Runtime& m_runtime;
    Shelf& m_shelf;
    RuntimeOptions m_options;
    RunCopier m_copier;
    std::set<ValueId> m_wanted;
    std::vector<Stage> m_stages;
    /// The last stage that reads each value.
    std::map<ValueId, std::size_t> m_lastReader;
};

} // namespace graft
