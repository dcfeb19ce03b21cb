#pragma once

#include "core/debug/breakpoints.h"
#include "core/debug/value_store.h"
#include "core/profile/profiler.h"
#include "core/samples/inputs.h"

namespace graft {

/// As an InputSpec, but tied to inputs and not to their names, which edits change.
struct InputChoices {
    std::string name = "Default";
    std::filesystem::path set;
    std::map<ValueId, GivenInput> given;
    DimValues dims;
    std::uint64_t seed = 0;
    ImageOptions image;
    std::vector<std::string> texts;
    std::vector<std::filesystem::path> files;
    /// It stands in for those two, and is not remembered.
    Shared<GenerationPass> pass;

    /// It takes the place of all else that was given for the inputs which it fills.
    void setSample(const Model& model, std::vector<std::string> newTexts, std::vector<std::filesystem::path> newFiles);
    /// It takes the place of a text or a file that would fill the same input.
    void give(const Model& model, ValueId input, GivenInput source);
};

/// All that the user has chosen for the runs of one model.
struct RunSettings {
    /// Never empty.
    std::vector<InputChoices> inputSets{{}};
    std::size_t chosenSet = 0;
    RuntimeOptions runtime;
    std::uint64_t budget = ValueStore::usualBudget;
    /// A profile is of the model as it will be shipped, so it has a level of its own.
    RuntimeOptions::Optimisation profileLevel = RuntimeOptions::Optimisation::All;
    int warmUp = ProfileOptions::usualWarmUp;
    int repeats = 0;
    Breakpoints breakpoints;
    std::vector<ValueId> watches;
    /// The file of class labels that the user chose for each value. An empty path stands for no labels.
    std::map<ValueId, std::filesystem::path> valueLabels;
    /// A file of class labels for the other outputs, as far as it fits them.
    std::filesystem::path labels;
    CompanionChoices companions;

    InputChoices& inputs() { return inputSets[chosenSet]; }
    const InputChoices& inputs() const { return inputSets[chosenSet]; }
};

/// What was kept for the model at that path, as far as its names still fit.
RunSettings readRunSettings(const std::filesystem::path& path, const Model& model);
/// In the user's state folder; docs/files.md describes the format. Parts go by the names that they have in `saved`, if
/// it has them.
void writeRunSettings(const std::filesystem::path& path, const Model& saved, const Model& model,
                      const RunSettings& settings);

} // namespace graft
