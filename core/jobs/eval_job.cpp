#include "core/jobs/eval_job.h"

#include "core/base/text.h"
#include "core/evaluation/label_matching.h"
#include "core/io/output_guard.h"
#include "core/jobs/eval_report.h"

namespace graft {
namespace {

/// One model, with what is kept about it from sample to sample.
struct Competitor {
    std::unique_ptr<Answerer> answerer;
    Shared<Companions> companions;
    std::optional<LabelMatcher> labels;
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

std::optional<double> scoreOf(const Sample& sample) {
    if (sample.score.empty())
        return std::nullopt;
    std::string text = sample.score;
    std::ranges::replace(text, ',', '.');
    const std::optional<double> score = parseNumber<double>(text);
    if (!score || !std::isfinite(*score))
        fail("The score \"{}\" is not a number.", sample.score);
    return score;
}

class Evaluation {
public:
    Evaluation(const EvalRequest& request, const JobContext& context)
        : m_request(request),
          m_runtime(context.runtimes()),
          m_unusable(request.onWarning),
          m_unlabelled(request.onWarning) {
        for (const EvalRequest::Entrant& entrant : request.models) {
            const Shapes shapes(entrant.model, {}, context.startStage("Inferring shapes"));
            const bool hasOwn = entrant.companions && !entrant.companions->isEmpty();
            m_models.push_back({std::make_unique<Answerer>(entrant.model, shapes, *m_runtime, request.options),
                                hasOwn ? entrant.companions : companionsForOthers(request)});
        }
    }

    EvalResult run(const Progress& progress) {
        SampleStream samples(m_request.samples);
        while (const std::optional<Sample> sample = samples.next()) {
            samples.partOf(progress).report(0);
            // Evaluating writes no file, so those that it reads need not be remembered.
            const OutputGuard forgetful;
            const std::vector<PreparedSample> prepared = prepare(*sample);
            if (!prepared.empty())
                take(*sample, prepared, {progress.stop});
        }
        m_unusable.requireSuccess();
        return finish();
    }

private:
    /// Empty if the sample cannot be read.
    std::vector<PreparedSample> prepare(const Sample& sample) {
        std::vector<PreparedSample> prepared;
        try {
            for (const Competitor& model : m_models) {
                InputSpec spec = sample.inputs;
                spec.foundCompanions = model.companions;
                // What is said of the first sample holds for the others, or is counted.
                if (m_result.samples > 0)
                    spec.tell = nullptr;
                prepared.push_back(model.answerer->prepare(std::move(spec)));
            }
        } catch (const Error& error) {
            m_unusable.add(sample, error);
            return {};
        }
        for (const auto& [entrant, each] : std::views::zip(m_request.models, prepared))
            if (!each.inputs.generated.empty())
                fail("The samples give nothing for the input \"{}\" of {}, and figures on made-up data would mean "
                     "nothing.",
                     entrant.model.value(each.inputs.generated.front()).name, entrant.path);
        return prepared;
    }

    void take(const Sample& sample, std::span<const PreparedSample> prepared, const Progress& progress) {
        std::vector<SampleOutcome> outcomes;
        for (std::size_t index = 0; index < m_models.size(); ++index) {
            try {
                outcomes.push_back(SampleOutcome::of(*m_models[index].answerer, prepared[index], progress));
            } catch (const RunError& error) {
                const std::string message = formatted("{}: {}", m_request.models[index].path, error.what());
                if (!error.inKernel())
                    throw Error(message);
                m_unusable.add(sample, Error(message));
                return;
            }
        }
        m_unusable.noteSuccess();
        ++m_result.samples;
        const Inputs& inputs = prepared.front().inputs;
        if ((inputs.text && inputs.text->isCut) || (inputs.sound && inputs.sound->parts > 1))
            ++m_cutSamples;
        score(sample, outcomes);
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
            // A single score chooses between no and yes.
            if (!model.labels && outcome.answer.kind == AnswerKind::Classes)
                model.labels.emplace(model.companions ? *model.companions : Companions::empty(),
                                     std::max<std::int64_t>(outcome.answer.classCount, 2));
            hasClasses = hasClasses || model.labels;
        }
        if (sample.label.empty())
            ++m_blankLabels;
        try {
            for (auto&& [model, outcome, truth] : std::views::zip(m_models, outcomes, truths)) {
                truth.score = scoreOf(sample);
                if (!sample.label.empty() && hasClasses)
                    truth.isRight = model.labels && outcome.choices == std::vector{model.labels->classOf(sample.label)};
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
        return std::move(m_result);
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
        if (m_cutSamples > 0)
            remarks.push_back(formatted("The model saw only the start of {} that it has no room for.",
                                        counted(m_cutSamples, "sample")));
        for (const ModelScores& model : m_result.models)
            if (model.faults > 0)
                remarks.push_back(formatted("{} gave NaN or Inf for {}, which counts as wrong.", model.path,
                                            counted(model.faults, "sample")));
    }

    const EvalRequest& m_request;
    std::unique_ptr<Runtime> m_runtime;
    std::vector<Competitor> m_models;
    SkippedSamples m_unusable;
    SkippedSamples m_unlabelled;
    std::size_t m_blankLabels = 0;
    std::size_t m_cutSamples = 0;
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
