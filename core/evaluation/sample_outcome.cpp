#include "core/evaluation/sample_outcome.h"

#include "core/answers/answer_reading.h"
#include "core/answers/scores.h"
#include "core/tensor/floats.h"
#include "core/tensor/tensor_math.h"

namespace graft {
namespace {

void scoreEachToken(const Model& model, const PreparedSample& sample, const ValueData& outputs,
                    SampleOutcome& outcome) {
    const Companions& companions = sample.companions ? *sample.companions : Companions::empty();
    const OutputView logits = chooseAnswer(model, viewsAfterRun(model, outputs), {.hasText = true}, companions).output;
    const std::optional<InputText>& text = sample.inputs.text;
    if (!text || logits.dims.size() != 3 || std::cmp_not_equal(logits.dims[1], text->ids.size()))
        return;
    outcome.choices.clear();
    for (std::size_t position = 0; position < text->count; ++position) {
        const std::vector<float> scores = scoreRow(*logits.tensor, position, logits.name);
        outcome.choices.push_back(static_cast<std::int64_t>(indexOfLargest(scores)));
        if (position + 1 == text->count)
            break;
        const auto next = static_cast<std::size_t>(text->ids[position + 1]);
        if (next >= scores.size())
            fail("The tokenizer gives the token {}, and the model scores only {}.", next, scores.size());
        outcome.surprise -= logProbability(scores, next);
        ++outcome.predictedTokens;
    }
}

std::vector<float> firstFloatOutput(const Model& model, const ValueData& outputs) {
    for (const OutputView& output : viewsAfterRun(model, outputs)) {
        if (!output.isFloat())
            continue;
        std::vector<float> numbers = floatsIn(*output.tensor, 0, output.tensor->count());
        requireNumbers(numbers, output.name);
        return numbers;
    }
    return {};
}

void fillIn(SampleOutcome& outcome, const Model& model, const PreparedSample& sample, const ValueData& outputs) {
    const Answer& answer = outcome.answer;
    outcome.similarity = answer.similarity;
    outcome.vector = answer.kind == AnswerKind::Sound ? answer.sound.samples : answer.embedding;
    if (answer.kind == AnswerKind::None) {
        outcome.vector = firstFloatOutput(model, outputs);
        if (outcome.vector.size() == 1)
            outcome.similarity = std::exchange(outcome.vector, {}).front();
    } else if (answer.kind == AnswerKind::Masks) {
        outcome.choices.assign_range(answer.regions.cells);
    } else if (answer.classCount == 1) {
        // A single score says yes or no, or for a pair how alike it is.
        const double probability = answer.rankings.front().top.front().probability;
        outcome.choices = {probability > 0.5 ? 1 : 0};
        outcome.similarity = probability;
    } else {
        for (const Ranking& ranking : answer.rankings)
            outcome.choices.push_back(ranking.top.front().index);
    }
    if (answer.kind == AnswerKind::NextToken)
        scoreEachToken(model, sample, outputs, outcome);
}

SharedPlaces sharedBoxes(const std::vector<Detection>& first, std::vector<Detection> others) {
    const auto count = static_cast<double>(first.size() + others.size());
    double paired = 0;
    for (const Detection& box : first) {
        const auto overlap = [&box](const Detection& other) {
            return other.candidate.index == box.candidate.index ? other.overlapWith(box) : 0;
        };
        const auto best = std::ranges::max_element(others, {}, overlap);
        if (best == others.end() || overlap(*best) < 0.5)
            continue;
        others.erase(best);
        ++paired;
    }
    return count == 0 ? SharedPlaces{1, 1} : SharedPlaces{paired, count - paired};
}

/// 1 if Graft made the inputs from a text, a picture or a sound, since it fills a batch with copies. Also for outputs
/// of no known meaning, which are compared whole.
std::int64_t rowCountOf(const Model& model, const PreparedSample& sample, const ValueData& outputs) {
    const Inputs& inputs = sample.inputs;
    if (inputs.text || inputs.picture || inputs.sound)
        return 1;
    const Companions& companions = sample.companions ? *sample.companions : Companions::empty();
    const AnswerChoice choice = chooseAnswer(model, viewsAfterRun(model, outputs), {}, companions);
    const Dims& dims = choice.output.dims;
    return dims.size() > 1 ? std::max<std::int64_t>(dims.front(), 1) : 1;
}

/// Each value that has that many rows becomes a batch of only that row.
ValueData rowOf(ValueData values, std::int64_t row, std::int64_t rowCount) {
    for (Datum& datum : values | std::views::values) {
        Tensor& tensor = datum.tensor;
        if (datum.kind != Datum::Kind::Tensor || tensor.dims.empty() || tensor.dims.front() != rowCount)
            continue;
        tensor = tensorAt(tensor, 0, row);
        tensor.dims.insert(tensor.dims.begin(), 1);
    }
    return values;
}

using AnswerReader = std::function<Answer(const PreparedSample&, const ValueData& outputs)>;

SampleOutcome outcomeOf(const Model& model, const PreparedSample& sample, const ValueData& outputs,
                        const AnswerReader& read) {
    try {
        SampleOutcome outcome{.answer = read(sample, outputs)};
        fillIn(outcome, model, sample, outputs);
        return outcome;
    } catch (const FaultyOutput& fault) {
        return {.fault = fault.what()};
    }
}

std::vector<SampleOutcome> outcomesOfRows(const Model& model, const PreparedSample& sample, const ValueData& outputs,
                                          const AnswerReader& read) {
    const std::int64_t rowCount = rowCountOf(model, sample, outputs);
    if (rowCount == 1)
        return {outcomeOf(model, sample, outputs, read)};
    std::vector<SampleOutcome> outcomes;
    PreparedSample one = sample;
    for (std::int64_t row = 0; row < rowCount; ++row) {
        one.inputs.data = rowOf(sample.inputs.data, row, rowCount);
        outcomes.push_back(outcomeOf(model, one, rowOf(outputs, row, rowCount), read));
    }
    return outcomes;
}

} // namespace

std::vector<SampleOutcome> SampleOutcome::ofRows(Answerer& answerer, const PreparedSample& sample,
                                                 const Progress& progress) {
    const auto read = [&](const PreparedSample& row, const ValueData& outputs) {
        return answerer.answer(row, outputs, progress);
    };
    return outcomesOfRows(answerer.model(), sample, answerer.run(sample.inputs, progress), read);
}

std::vector<SampleOutcome> SampleOutcome::ofRows(const Model& model, const PreparedSample& sample,
                                                 const ValueData& outputs) {
    const auto read = [&model](const PreparedSample& row, const ValueData& values) {
        return readAnswer(model, row.companions ? *row.companions : Companions::empty(), row.inputs, values);
    };
    return outcomesOfRows(model, sample, outputs, read);
}

SharedPlaces sharedPlaces(const SampleOutcome& first, const SampleOutcome& other) {
    if (!first.fault.empty() || !other.fault.empty())
        return {0, static_cast<double>(std::max({std::size_t{1}, first.choices.size(), other.choices.size()}))};
    const AnswerKind kind = first.answer.kind;
    if (kind != other.answer.kind)
        fail("The models cannot be compared, since one answers with {} and another with {}. Choose one with the "
             "setting \"answer\".",
             answerKindNames.at(std::to_underlying(kind)), answerKindNames.at(std::to_underlying(other.answer.kind)));
    if (kind == AnswerKind::Boxes)
        return sharedBoxes(first.answer.boxes, other.answer.boxes);
    if (kind == AnswerKind::Span || kind == AnswerKind::Transcript)
        return {first.answer.text == other.answer.text ? 1.0 : 0.0, 1};
    if (first.choices.size() != other.choices.size())
        return {};
    const auto agreeing =
        std::ranges::count(std::views::zip_transform(std::equal_to(), first.choices, other.choices), true);
    return {static_cast<double>(agreeing), static_cast<double>(first.choices.size())};
}

} // namespace graft
