#pragma once

#include "core/quantize/loss_judge.h"
#include "core/quantize/speed_trial.h"
#include "core/quantize/version_maker.h"

namespace graft {

/// A model at some precision, with what was measured of it.
struct ModelVersion {
    std::string title;
    Model model;
    /// Empty for float16.
    Forms forms;
    std::uint64_t weightBytes = 0;
    /// None without samples.
    std::optional<Judgement> judgement;
    /// None if it was not timed.
    std::optional<Speed> speed;
    /// A language model is timed on one token, which sets the pace of generating. This is its time for a whole text.
    std::optional<double> textLatencyMs;

    bool holdsLoss() const { return !judgement || judgement->excess <= 1; }
};

/// All that is found out about quantizing one model with one set of options. Only one thread may use it at a time.
class QuantizeStudy {
public:
    /// Reads the samples, calibrates, and measures the original.
    QuantizeStudy(const Model& original, QuantizeOptions options, RuntimeFactory runtimes, const Progress& progress);
    QuantizeStudy(const QuantizeStudy&) = delete;
    QuantizeStudy& operator=(const QuantizeStudy&) = delete;

    /// Finds the version that holds the loss with the fewest layers spared. If none does, it gives the best that it
    /// tried.
    ModelVersion search(const Progress& progress);
    /// Judges and times a version without calibrating again.
    ModelVersion measure(const Forms& forms, const Progress& progress);
    /// The same for a model that was made in another way.
    ModelVersion measure(std::string title, Model model, const Progress& progress);
    /// The versions of the search but `best`, each timed.
    std::vector<ModelVersion> timeWhatWasTried(const ModelVersion& best, const Progress& progress);
    /// Measures each layer's harm, unless the search has done so.
    void rankLayers(const Progress& progress);

    const QuantizeOptions& options() const { return m_options; }
    const ModelVersion& original() const { return m_original; }
    const VersionMaker& maker() const { return *m_maker; }
    /// Null without samples.
    const LossJudge* judge() const { return m_judge.get(); }
    const SampleSets& samples() const { return m_samples; }
    /// What the search tried on its way. They are not timed, but for the first.
    const std::vector<ModelVersion>& tried() const { return m_tried; }
    /// For each layer, its share of the error that all put into the outputs. Empty until that is measured.
    const std::vector<double>& harmShares() const { return m_harmShares; }
    /// Why a layer is not in the first form of its ladder, as a few words. Empty if it is.
    std::string reasonFor(std::size_t layer, Form form) const;
    /// On what was done to the model beforehand, and what was left out.
    const std::vector<std::string>& notes() const { return m_notes; }

private:
    ModelVersion make(const Forms& forms, const Progress& progress);
    void judgeVersion(ModelVersion& version, Runtime& runtime, const Progress& progress) const;
    void timeVersion(ModelVersion& version, Runtime& runtime, const Progress& progress);
    void timeOriginal(Runtime& runtime, const Progress& progress);
    Forms chosenForms() const;
    ModelVersion firstVersion(Runtime& runtime, const Progress& progress);
    std::vector<double> harmsOf(const Forms& forms, Runtime& runtime, const Progress& progress);
    std::vector<std::size_t> sparingOrder(const Forms& forms, const Forms& safer, std::span<const double> harms) const;
    /// Moves as few layers as it can on to the forms of that step.
    ModelVersion spareLayers(const ModelVersion& failing, std::size_t step, Runtime& runtime, const Progress& progress);

    QuantizeOptions m_options;
    RuntimeFactory m_runtimes;
    Shelf m_shelf;
    SampleSets m_samples;
    ModelVersion m_original;
    std::unique_ptr<VersionMaker> m_maker;
    std::unique_ptr<LossJudge> m_judge;
    /// None if the original does not run on them.
    std::optional<ValueData> m_timingInputs;
    std::optional<ValueData> m_textInputs;
    std::set<std::size_t> m_unfused;
    std::vector<ModelVersion> m_tried;
    std::vector<double> m_harmShares;
    std::vector<std::string> m_notes;
};

} // namespace graft
