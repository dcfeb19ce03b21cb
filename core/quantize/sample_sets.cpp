#include "core/quantize/sample_sets.h"

#include "core/answers/answer_reading.h"
#include "core/base/text.h"
#include "core/samples/skipped_samples.h"

#include <random>

namespace graft {
namespace {

// More than these make the work longer and the result no better.
constexpr std::size_t maxCalibrating = 128;
constexpr std::size_t maxJudging = 400;
constexpr std::size_t maxCalibratingTokens = 16'000;
constexpr std::size_t maxJudgingTokens = 8000;
constexpr std::size_t fewestSamples = 4;

/// In a random order, since tables and folders are often sorted by class. It is reservoir sampling.
std::vector<Sample> pickSamples(SampleStream& stream, const Progress& progress) {
    std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the split must be repeatable.
    std::vector<Sample> picked;
    for (std::size_t seen = 0; std::optional<Sample> sample = stream.next(); ++seen) {
        progress.check();
        const std::size_t place = random() % (seen + 1);
        if (picked.size() < maxCalibrating + maxJudging) {
            picked.push_back(std::move(*sample));
            std::swap(picked[place], picked.back());
        } else if (place < picked.size()) {
            picked[place] = std::move(*sample);
        }
    }
    return picked;
}

Inputs inputsOfSample(const Model& model, const Shapes& shapes, InputSpec spec, bool isFirst) {
    if (!isFirst)
        spec.tell = nullptr;
    // Of a pair whose embeddings are to be compared, the first serves.
    takeSecondSample(model, shapes, spec);
    return makeInputs(model, shapes, spec);
}

} // namespace

SampleSets SampleSets::read(const Model& model, const Shapes& shapes, const InputSpec& spec, Shelf& shelf,
                            const Progress& progress) {
    SampleStream stream(spec);
    SampleSets sets;
    SkippedSamples skipped(nullptr);
    std::size_t calibratingTokens = 0;
    std::size_t judgingTokens = 0;
    const std::vector<Sample> picked = pickSamples(stream, progress);
    for (const auto& [index, sample] : std::views::enumerate(picked)) {
        progress.report(static_cast<double>(index) / static_cast<double>(picked.size()));
        const bool isShort = sets.calibrating.size() + sets.judging.size() < fewestSamples;
        const bool mayCalibrate =
            isShort || (sets.calibrating.size() < maxCalibrating && calibratingTokens < maxCalibratingTokens);
        const bool mayJudge = isShort || (sets.judging.size() < maxJudging && judgingTokens < maxJudgingTokens);
        if (!mayCalibrate && !mayJudge)
            break;
        ShelvedSample shelved{sample};
        try {
            shelved.inputs = inputsOfSample(model, shapes, sample.inputs, index == 0);
        } catch (const CompanionError&) {
            throw;
        } catch (const Error& error) {
            skipped.add(sample, error);
            continue;
        }
        skipped.noteSuccess();
        if (!shelved.inputs.generated.empty())
            fail("The samples give nothing for the input \"{}\", and calibrating on made-up data would spoil the "
                 "model. If it is a setting, give its value with --input or in the Run inputs panel.",
                 model.value(shelved.inputs.generated.front()).name);
        shelf.put(shelved.data, std::exchange(shelved.inputs.data, {}));
        const bool calibrates = mayCalibrate && (!mayJudge || sets.calibrating.size() <= sets.judging.size());
        const std::size_t tokens = shelved.inputs.text ? shelved.inputs.text->count : 0;
        if (calibrates) {
            calibratingTokens += tokens;
            sets.calibrating.push_back(std::move(shelved));
        } else {
            judgingTokens += tokens;
            sets.judging.push_back(std::move(shelved));
        }
    }
    skipped.requireSuccess();

    const std::size_t used = sets.calibrating.size() + sets.judging.size();
    if (used < fewestSamples)
        fail("Quantizing needs at least {} samples, half to calibrate on and half to judge by, and there {}. Give a "
             "table or a folder of about 100, or none. A batch of arrays is not split, and counts as one here.",
             fewestSamples, used == 1 ? "is 1" : formatted("are {}", used));
    if (skipped.count() > 0)
        sets.notes.push_back(formatted("{} could not be read, and had no part in this. {}",
                                       counted(skipped.count(), "sample"), skipped.kept().front().message));
    return sets;
}

} // namespace graft
