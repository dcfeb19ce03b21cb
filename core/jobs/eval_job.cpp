#include "core/jobs/eval_job.h"

#include "core/base/text.h"
#include "core/evaluation/label_matching.h"
#include "core/evaluation/sample_runner.h"
#include "core/jobs/eval_report.h"

#include <QScopeGuard>

#include <deque>

namespace graft {
namespace {

/// One model, with what is kept about it from sample to sample.
struct Competitor {
    Shared<Companions> companions;
    std::optional<LabelMatcher> labels;
    std::int64_t classCount = 0;
    ClassNames classes;
    Scorecard card;
};

/// For a model that has none of its own: those of the samples, or else of any model that has some.
Shared<Companions> companionsForOthers(const EvalRequest& request) {
    if (request.samples.companions().isEmpty())
        for (const EvalRequest::Entrant& entrant : request.models)
            if (entrant.companions && !entrant.companions->isEmpty())
                return entrant.companions;
    return request.samples.foundCompanions;
}

std::optional<double> scoreIn(const std::string& cell) {
    if (cell.empty())
        return std::nullopt;
    std::string text = cell;
    std::ranges::replace(text, ',', '.');
    const std::optional<double> score = parseNumber<double>(text);
    if (!score || !std::isfinite(*score))
        fail("The score \"{}\" is not a number.", cell);
    return score;
}

class Evaluation {
public:
    Evaluation(const EvalRequest& request, const JobContext& context)
        : m_request(request),
          m_runtimes(context.runtimes),
          m_unusable(request.onWarning),
          m_unlabelled(request.onWarning) {
        for (const EvalRequest::Entrant& entrant : request.models) {
            const bool hasOwn = entrant.companions && !entrant.companions->isEmpty();
            const Shared<Companions> companions = hasOwn ? entrant.companions : companionsForOthers(request);
            m_evaluated.emplace_back(entrant.path, entrant.model,
                                     Shapes(entrant.model, {}, context.startStage("Inferring shapes")), companions);
            m_models.push_back({companions});
        }
    }

    EvalResult run(const Progress& progress) {
        SampleStream samples(m_request.samples);
        const auto runners = makeSampleRunners(m_evaluated, samples.size(), m_runtimes, m_request.options);
        // The runners stop when the user says so, and also when this ends with an error.
        std::stop_source stopping;
        const std::stop_callback passOn(progress.stop, [&stopping] { stopping.request_stop(); });
        const QScopeGuard stopRunners([&stopping] { stopping.request_stop(); });

        // A few samples wait for each runner, so that none idles while another has a long one.
        constexpr std::size_t maxUnderWay = 12;
        std::deque<std::pair<Sample, std::future<SampleRun>>> underWay;
        const auto takeOldest = [&] {
            take(underWay.front().first, underWay.front().second.get());
            underWay.pop_front();
        };
        for (std::size_t index = 0; std::optional<Sample> sample = samples.next(); ++index) {
            samples.partOf(progress).report(0);
            // What is said of the first sample holds for the others, or is counted.
            if (index > 0)
                sample->inputs.tell = nullptr;
            underWay.emplace_back(*sample,
                                  runners[index % runners.size()]->start(sample->inputs, {stopping.get_token()}));
            if (underWay.size() == maxUnderWay)
                takeOldest();
        }
        while (!underWay.empty())
            takeOldest();
        m_unusable.requireSuccess();
        return finish();
    }

private:
    void take(const Sample& sample, const SampleRun& run) {
        if (run.rows.empty())
            return m_unusable.add(sample, Error(run.failure));
        m_unusable.noteSuccess();
        m_result.samples += run.rows.size();
        if (run.isCut)
            ++m_cutSamples;
        for (const auto& [row, outcomes] : std::views::zip(rowsOf(sample, run.rows.size()), run.rows))
            score(row, outcomes);
    }

    /// A sample for each row of a batch, with its own name, label and score.
    std::vector<Sample> rowsOf(const Sample& batch, std::size_t count) {
        std::vector<Sample> rows(count, batch);
        if (count == 1)
            return rows;
        std::vector<std::string> labels(count);
        std::vector<std::string> scores(count);
        try {
            labels = labelsOfRows(batch.label, count);
            scores = labelsOfRows(batch.score, count);
        } catch (const Error& error) {
            m_unlabelled.addAndGoOn(batch, error);
        }
        for (const auto& [place, row] : std::views::enumerate(rows)) {
            row.name = formatted("{}[{}]", batch.name, place);
            row.label = labels[place];
            row.score = scores[place];
        }
        return rows;
    }

    void score(const Sample& sample, std::span<const SampleOutcome> outcomes) {
        const std::vector<Scorecard::Truth> truths = truthsOf(sample, outcomes);
        const SampleOutcome* first = outcomes.size() > 1 ? &outcomes.front() : nullptr;
        bool isNotable = !first && truths.front().isRight == false;
        for (auto&& [model, outcome, truth] : std::views::zip(m_models, outcomes, truths))
            if (!model.card.add(outcome, first, truth) || !outcome.fault.empty())
                isNotable = true;
        if (!isNotable || ++m_result.notableCount > EvalResult::maxNotable)
            return;
        const InputSpec& inputs = sample.inputs;
        NotableSample& notable = m_result.notable.emplace_back(sample.name, sample.row, inputs.texts, inputs.files,
                                                               inputs.set, sample.label);
        if (const std::optional<std::int64_t> labelled = truths.front().labelledClass)
            notable.className = Candidate{*labelled, m_models.front().classes.nameOf(*labelled)}.shortTitle();
        for (const SampleOutcome& outcome : outcomes)
            notable.answers.push_back(briefAgainst(outcome, outcomes.front()));
    }

    static std::string briefAgainst(const SampleOutcome& outcome, const SampleOutcome& first) {
        const bool hasManyPlaces =
            outcome.answer.kind == AnswerKind::NextToken || outcome.answer.kind == AnswerKind::Masks;
        if (!hasManyPlaces)
            return outcome.brief();
        const SharedPlaces places = sharedPlaces(first, outcome);
        const std::string all =
            counted(outcome.choices.size(), outcome.answer.kind == AnswerKind::Masks ? "cell" : "token");
        return &outcome == &first ? all : formatted("{} of {} differ", places.all - places.agreeing, all);
    }

    /// With a label that cannot be read, the sample still counts towards the figures that need none.
    std::vector<Scorecard::Truth> truthsOf(const Sample& sample, std::span<const SampleOutcome> outcomes) {
        std::vector<Scorecard::Truth> truths(outcomes.size());
        bool hasClasses = false;
        for (auto&& [model, outcome] : std::views::zip(m_models, outcomes)) {
            if (!model.labels && outcome.answer.kind == AnswerKind::Classes) {
                const Companions& companions = model.companions ? *model.companions : Companions::empty();
                // A single score chooses between no and yes.
                model.classCount = std::max<std::int64_t>(outcome.answer.classCount, 2);
                model.labels.emplace(companions, model.classCount);
                model.classes = ClassNames::of(companions, model.classCount);
            }
            hasClasses = hasClasses || model.labels;
        }
        if (sample.label.empty())
            ++m_blankLabels;
        else if (!hasClasses && !outcomes.front().similarity && outcomes.front().answer.kind == AnswerKind::None)
            m_hasIdleLabels = true;
        try {
            for (auto&& [model, outcome, truth] : std::views::zip(m_models, outcomes, truths)) {
                // Data sets of pairs keep their score under either name.
                if (outcome.similarity)
                    truth.score = scoreIn(sample.score.empty() && !hasClasses ? sample.label : sample.score);
                if (!sample.label.empty() && model.labels)
                    truth.labelledClass = model.labels->classOf(sample.label);
                if (!sample.label.empty() && hasClasses)
                    truth.isRight = truth.labelledClass && outcome.choices == std::vector{*truth.labelledClass};
                truth.isFirstRight = truths.front().isRight;
            }
        } catch (const Error& error) {
            m_unlabelled.addAndGoOn(sample, error);
            return std::vector<Scorecard::Truth>(outcomes.size());
        }
        if (truths.front().isRight || truths.front().score)
            m_unlabelled.noteSuccess();
        return truths;
    }

    EvalResult finish() {
        for (const auto& [entrant, model] : std::views::zip(m_request.models, m_models)) {
            if (model.labels)
                model.labels->requireCountedFromZero();
            m_result.models.push_back(model.card.figures(entrant.path));
        }
        m_result.skipped = m_unusable.kept();
        m_result.skipped.append_range(m_unlabelled.kept());
        m_result.skippedCount = m_unusable.count() + m_unlabelled.count();
        addRemarks();
        m_result.failedGates = failedGates(m_result, m_request.gates);
        if (m_blankLabels > 0 && (m_request.gates.minAccuracy || m_request.gates.maxAccuracyDrop))
            m_result.failedGates.push_back(
                formatted("A threshold on accuracy needs a label for each sample, and {} had none.", m_blankLabels));
        return std::move(m_result);
    }

    /// That is seldom the model's fault. It is said of the first model, which the others are measured against.
    bool isNoBetterThanGuessing() const {
        constexpr std::size_t fewestSamples = 10;
        const std::optional<Estimate>& accuracy = m_result.models.front().accuracy;
        const std::int64_t classCount = m_models.front().classCount;
        if (!accuracy || classCount == 0 || accuracy->count < fewestSamples)
            return false;
        return accuracy->value <= 1.0 / static_cast<double>(classCount);
    }

    void addRemarks() {
        std::vector<std::string>& remarks = m_result.remarks;
        if (m_unusable.count() > 0)
            remarks.push_back(
                formatted("The figures leave out {} that could not be used.", counted(m_unusable.count(), "sample")));
        if (m_unlabelled.count() > 0)
            remarks.push_back(
                formatted("The label or score of {} could not be read, which counts as neither right nor wrong. {}",
                          counted(m_unlabelled.count(), "sample"), m_unlabelled.kept().front().message));
        if (m_blankLabels > 0 && m_result.models.front().accuracy)
            remarks.push_back(formatted("The accuracy leaves out {} with no label.", counted(m_blankLabels, "sample")));
        if (m_hasIdleLabels && !m_result.models.front().accuracy)
            remarks.emplace_back(
                "The samples have labels, but nothing says that an output holds the scores of classes, "
                "so there is no accuracy. If one does, set answer=classes.");
        if (isNoBetterThanGuessing())
            remarks.push_back(formatted("The accuracy is no better than a guess among {} classes. The labels may "
                                        "number the classes otherwise than the model does, or the samples may be "
                                        "prepared otherwise than in training.",
                                        m_models.front().classCount));
        if (m_cutSamples > 0)
            remarks.push_back(formatted("The model saw only the start of {} that it has no room for.",
                                        counted(m_cutSamples, "sample")));
        for (const ModelScores& model : m_result.models)
            if (model.faults > 0)
                remarks.push_back(formatted("{} gave NaN or Inf for {}, which counts as wrong.", model.path,
                                            counted(model.faults, "sample")));
    }

    const EvalRequest& m_request;
    RuntimeFactory m_runtimes;
    std::vector<EvaluatedModel> m_evaluated;
    std::vector<Competitor> m_models;
    SkippedSamples m_unusable;
    SkippedSamples m_unlabelled;
    std::size_t m_blankLabels = 0;
    std::size_t m_cutSamples = 0;
    bool m_hasIdleLabels = false;
    EvalResult m_result;
};

} // namespace

EvalResult runJob(const EvalRequest& request, const JobContext& context) {
    if (!request.samples.givesAny())
        fail("Evaluating needs samples: a table, or a folder of pictures or sounds.");
    if (request.models.size() < 2 && (request.gates.minAgreement || request.gates.maxAccuracyDrop))
        fail("A threshold on agreement or on a drop in accuracy needs a second model.");
    Evaluation evaluation(request, context);
    return evaluation.run(context.startStage("Evaluating"));
}

} // namespace graft
