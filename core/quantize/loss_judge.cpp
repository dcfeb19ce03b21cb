#include "core/quantize/loss_judge.h"

#include "core/evaluation/label_matching.h"
#include "core/quantize/output_errors.h"
#include "core/tensor/floats.h"

namespace graft {
namespace {

Scorecard::Truth truthFor(std::optional<std::int64_t> labelledClass, const SampleOutcome& outcome) {
    if (!labelledClass)
        return {};
    return {.labelledClass = labelledClass, .isRight = outcome.choices == std::vector{*labelledClass}};
}

/// A label that is no class only means that there is no accuracy to tell. `eval` says what is wrong with it.
std::vector<std::optional<std::int64_t>> classesOfRows(std::optional<LabelMatcher>& labels, const std::string& text,
                                                       std::size_t rowCount) {
    std::vector<std::optional<std::int64_t>> classes(rowCount);
    if (!labels || text.empty())
        return classes;
    try {
        for (auto&& [labelled, label] : std::views::zip(classes, labelsOfRows(text, rowCount)))
            labelled = labels->classOf(label);
    } catch (const Error&) {
        classes.assign(rowCount, std::nullopt);
    }
    return classes;
}

bool hasScoresForEachDecision(AnswerKind kind) {
    using enum AnswerKind;
    return kind == Classes || kind == TokenLabels || kind == MaskedTokens || kind == Span || kind == Transcript;
}

/// From probabilities. One of zero becomes the logit of a very small one.
void takeLogits(std::span<float> scores) {
    constexpr float least = 1e-12F;
    for (float& score : scores) {
        const float against = scores.size() == 1 ? std::max(1 - score, least) : 1;
        score = std::log(std::max(score, least) / against);
    }
}

} // namespace

/// Sums up the samples of one version.
class LossJudge::Tally {
public:
    explicit Tally(const LossJudge& judge) : m_judge(judge) {}

    void add(const ShelvedSample& sample, const Reference& reference, const ValueData& found) {
        const ValueData expected = reference.outputs.load();
        const std::vector<SampleOutcome> befores =
            reference.outcomes.empty() ? m_judge.outcomesOf(sample, expected) : reference.outcomes;
        const std::vector<SampleOutcome> afters = m_judge.outcomesOf(sample, found);
        for (const auto& [before, after, labelled] : std::views::zip(befores, afters, reference.labelledClasses))
            if (!m_card.add(after, &before, truthFor(labelled, after)) || !after.fault.empty())
                m_result.changed.push_back({sample.source, before.brief(), after.brief()});
        for (const auto& [id, datum] : expected)
            m_errors[id].add(datum, found.at(id));
        if (hasScoresForEachDecision(m_judge.m_kind))
            addDecisions(sample, expected.at(m_judge.m_answerOutput).tensor, found.at(m_judge.m_answerOutput).tensor);
    }

    Judgement finish() {
        m_result.scores = m_card.figures({});
        const LossMeasure measure = m_judge.m_measure;
        for (const auto& [id, error] : m_errors) {
            const bool isCoveredByLoss = id == m_judge.m_answerOutput && measure != LossMeasure::ChangedBoxes &&
                                         measure != LossMeasure::OutputError;
            if (!isCoveredByLoss && !(error.value() <= m_result.worstError)) {
                m_result.worstError = error.value();
                m_result.worstOutput = m_judge.m_original.value(id).name;
            }
        }
        m_result.loss = m_result.scores.faults > 0 ? INFINITY : lossBy(measure, m_judge.m_isLimitGiven);
        m_result.leastLimit = std::max(m_result.loss, lossBy(measure, true));
        if (measure == LossMeasure::OutputError)
            m_result.worstError = 0;
        if (const double widening = m_result.worstError / m_judge.m_usualError; widening > 1)
            m_result.leastLimit = std::max(m_result.leastLimit, widening * m_judge.m_usualLoss);
        const double lossShare = m_result.loss > 0 ? m_result.loss / m_judge.m_allowedLoss : 0;
        m_result.excess = std::max(lossShare, m_result.worstError / m_judge.m_allowedError);
        return std::move(m_result);
    }

private:
    void addDecisions(const ShelvedSample& sample, const Tensor& expected, const Tensor& found) {
        if (expected.dims != found.dims || expected.count() == 0)
            return;
        const bool isOfClasses = m_judge.m_kind == AnswerKind::Classes;
        const std::size_t width = isOfClasses && expected.dims.size() > 1 ? expected.dims[1] : expected.dims.back();
        std::size_t rows = expected.count() / width;
        if (const std::optional<InputText>& text = sample.inputs.text; text && !isOfClasses && rows == text->ids.size())
            rows = text->count;
        const std::string squashing = squashingOpOf(m_judge.m_original, m_judge.m_answerOutput);
        for (std::size_t row = 0; row < rows; ++row) {
            std::vector<float> before = floatsIn(expected, row * width, width);
            std::vector<float> after = floatsIn(found, row * width, width);
            if (squashing == "Softmax" || squashing == "Sigmoid") {
                takeLogits(before);
                takeLogits(after);
            }
            m_changes.add(before, after);
        }
    }

    double lossBy(LossMeasure measure, bool isLimitGiven) const {
        const ModelScores& scores = m_result.scores;
        if (measure == LossMeasure::OutputError)
            return m_result.worstError;
        if (measure == LossMeasure::Cosine)
            return scores.cosine ? 1 - scores.cosine->value : 1;
        if (measure == LossMeasure::Perplexity) {
            const std::optional<Estimate>& before = m_judge.m_originalScores.perplexity;
            return scores.perplexity && before ? std::max(scores.perplexity->value / before->value - 1, 0.0) : INFINITY;
        }
        const Estimate agreement = scores.agreement.value_or(Estimate());
        if (!hasScoresForEachDecision(m_judge.m_kind))
            return 1 - agreement.value;
        // A limit that the user gave must be seen to hold. The usual one is missed only by a count that is beyond
        // chance.
        const double counted = 1 - (isLimitGiven ? agreement.value : agreement.high);
        return std::max(m_changes.value(), counted);
    }

    const LossJudge& m_judge;
    Scorecard m_card;
    ChangeEstimate m_changes;
    std::map<ValueId, OutputError> m_errors;
    Judgement m_result;
};

LossJudge::LossJudge(Model original, std::span<const ShelvedSample> samples, const QuantizeOptions& options,
                     Runtime& runtime, Shelf& shelf, const Progress& progress)
    : m_original(std::move(original)), m_samples(samples), m_shelf(shelf), m_isLimitGiven(options.maxLoss) {
    Scorecard card;
    std::optional<LabelMatcher> labels;
    const auto keep = [&](std::size_t index, ValueData outputs) {
        const ShelvedSample& sample = samples[index];
        const std::vector<SampleOutcome> outcomes = outcomesOf(sample, outputs);
        for (const SampleOutcome& each : outcomes)
            if (!each.fault.empty())
                fail("The model fails on the sample {} as it is, so nothing can be held to it. {}", sample.source.name,
                     each.fault);
        const SampleOutcome& outcome = outcomes.front();
        if (index == 0)
            chooseMeasure(sample, outputs, outcome);
        if (index == 0 && m_kind == AnswerKind::Classes)
            labels.emplace(sample.source.inputs.companions(), std::max<std::int64_t>(outcome.answer.classCount, 2));
        Reference& reference = m_references.emplace_back();
        reference.labelledClasses = classesOfRows(labels, sample.source.label, outcomes.size());
        if (m_kind == AnswerKind::NextToken && m_measure == LossMeasure::Perplexity) {
            reference.outcomes = outcomes;
            outputs.erase(m_answerOutput);
        }
        shelf.put(reference.outputs, outputs);
        for (const auto& [each, labelled] : std::views::zip(outcomes, reference.labelledClasses))
            card.add(each, nullptr, truthFor(labelled, each));
    };
    StagedRun(m_original, answerOutputs(m_original), runtime, shelf, RuntimeOptions::optimised(true))
        .run(samples, keep, progress);
    if (labels)
        labels->requireCountedFromZero();
    m_originalScores = card.figures({});
    setAllowances(options);
}

std::vector<SampleOutcome> LossJudge::outcomesOf(const ShelvedSample& sample, const ValueData& outputs) const {
    return SampleOutcome::ofRows(m_original, {sample.source.inputs.foundCompanions, sample.inputs}, outputs);
}

void LossJudge::chooseMeasure(const ShelvedSample& sample, const ValueData& outputs, const SampleOutcome& outcome) {
    const Inputs& inputs = sample.inputs;
    m_kind = outcome.answer.kind;
    if (m_kind == AnswerKind::None)
        return;
    const SampleKinds kinds{inputs.text.has_value(), inputs.picture.has_value(), inputs.sound.has_value()};
    m_answerOutput =
        chooseAnswer(m_original, viewsAfterRun(m_original, outputs), kinds, sample.source.inputs.companions())
            .output.id;
    if (m_kind == AnswerKind::NextToken && outputs.at(m_answerOutput).tensor.dims.size() == 3 &&
        outcome.predictedTokens > 0)
        m_measure = LossMeasure::Perplexity;
    else if (m_kind == AnswerKind::Embedding)
        m_measure = LossMeasure::Cosine;
    else if (m_kind == AnswerKind::Boxes)
        m_measure = LossMeasure::ChangedBoxes;
    else if (m_kind == AnswerKind::Masks || hasScoresForEachDecision(m_kind))
        m_measure = LossMeasure::ChangedAnswers;
}

void LossJudge::setAllowances(const QuantizeOptions& options) {
    // In the order of LossMeasure. docs/quantizing.md lists them.
    constexpr std::array forEightBits{0.03, 0.10, 0.03, 0.004, 0.05};
    constexpr std::array forFourBits{0.05, 0.15, 0.12, 0.02, 0.20};
    const bool isFourBits = options.width == Width::Int4;
    m_usualLoss = (isFourBits ? forFourBits : forEightBits).at(std::to_underlying(m_measure));
    m_usualError = isFourBits ? 0.3 : 0.2;
    m_allowedLoss = options.maxLoss.value_or(m_usualLoss);
    m_allowedError = m_usualError * std::max(1.0, m_allowedLoss / m_usualLoss);
}

std::size_t LossJudge::rowCount() const {
    std::size_t count = 0;
    for (const Reference& reference : m_references)
        count += reference.labelledClasses.size();
    return count;
}

std::optional<std::size_t> LossJudge::answerPlace() const {
    const std::vector<ValueId> outputs = answerOutputs(m_original);
    const auto found = std::ranges::find(outputs, m_answerOutput);
    return found == outputs.end() ? std::nullopt : std::optional<std::size_t>(found - outputs.begin());
}

Judgement LossJudge::judge(const Model& version, Runtime& runtime, const Progress& progress) const {
    const std::vector<ValueId> outputs = answerOutputs(version);
    const std::vector<ValueId> originals = answerOutputs(m_original);
    Tally tally(*this);
    const auto add = [&](std::size_t index, const ValueData& values) {
        ValueData found;
        for (const auto& [output, original] : std::views::zip(outputs, originals))
            found[original] = values.at(output);
        tally.add(m_samples[index], m_references[index], found);
    };
    StagedRun(version, outputs, runtime, m_shelf, RuntimeOptions::optimised(true)).run(m_samples, add, progress);
    return tally.finish();
}

} // namespace graft
