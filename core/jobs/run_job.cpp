#include "core/jobs/run_job.h"

#include "core/answers/answer_reading.h"
#include "core/answers/scores.h"
#include "core/base/json.h"
#include "core/debug/reproducer.h"
#include "core/io/datum_files.h"
#include "core/jobs/model_run.h"
#include "core/jobs/run_outputs.h"
#include "core/jobs/sized_shapes.h"
#include "core/model/call_expansion.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/samples/sample_stream.h"
#include "core/tensor/statistics.h"

namespace graft {
namespace {

std::vector<ValueId> wantedValues(const RunRequest& request) {
    std::vector<ValueId> wanted = modelOutputs(request.model);
    wanted.append_range(request.innerValues);
    if (request.wantsAll) {
        const std::unordered_set<ValueId> listed(wanted.begin(), wanted.end());
        for (const ValueId id : computedValues(request.model))
            if (!listed.contains(id))
                wanted.push_back(id);
    }
    std::erase(wanted, ValueId{});
    return wanted;
}

/// Runs the model on one set of inputs after another.
class SetRunner {
public:
    SetRunner(const RunRequest& request, const JobContext& context, KeepLoaded keep)
        : m_request(request),
          m_model(request.model),
          m_shapes(m_model, {}, context.startStage("Inferring shapes")),
          m_wanted(wantedValues(request)),
          m_steps(request.steps || !request.breakpoints.empty() || !request.reproducerFolder.empty()),
          m_keep(keep),
          m_runtime(context.runtimes()) {
        if (m_steps && request.options != request.options.unoptimised())
            fail("Steps are never optimized. To see what optimization changes, use \"graft compare --optimized\".");
        if (m_steps)
            requireBoundedCalls(m_model, m_model.nodes(m_model.main()));
        if (m_wanted.empty())
            fail("The model has no outputs, so there is nothing to run.");
    }

    /// Reads the sample. Throws if it cannot.
    void load(InputSpec spec) {
        m_second = takeSecondSample(m_model, m_shapes, spec);
        m_run = std::make_unique<ModelRun>(*m_runtime);
        m_run->setOptions(m_request.options, m_request.budget);
        m_run->setBreakpoints(m_request.breakpoints);
        m_run->load(m_model, m_shapes, spec, m_wanted);
    }

    SetResult run(const std::filesystem::path& output, const Progress& progress) {

        ModelRun& run = *m_run;
        SetResult result;
        ValueData values;
        const auto work = [&] {
            result = m_steps ? stepToBreak(run.debugger(progress), progress) : SetResult();
            if (result.breakReasons.empty())
                values = computeWanted(run, progress);
        };
        // A reproducer is asked for in order to keep a failure, so other sizes must not hide it.
        run.attempt(work, m_request.reproducerFolder.empty(), progress);
        if (!result.breakReasons.empty())
            return result;

        if (!output.empty())
            tell(m_request.onWarning, writeRunOutputs(m_model, m_shapes, m_wanted, values, output));
        for (const ValueId id : m_wanted)
            result.values.push_back(reportOf(id, values.at(id)));
        addAnswer(run, values, result, progress);
        return result;
    }

private:
    static void tell(const std::function<void(const std::string&)>& listener, const std::string& text) {
        if (listener && !text.empty())
            listener(text);
    }

    /// The run has worked, so companions that cannot be read are only a warning, unless the user has chosen something.
    void addAnswer(ModelRun& run, const ValueData& values, SetResult& result, const Progress& progress) {
        const Companions& companions = m_request.inputs.companions();
        try {
            for (const OutputView& output : viewsAfterRun(m_model, values))
                result.values[std::ranges::find(m_wanted, output.id) - m_wanted.begin()].top =
                    topClassesOf(m_model, companions, output);
            if (!m_request.inputs.givesAny())
                return;
            result.answer = readAnswer(m_model, companions, run.inputs(), values);
        } catch (const FaultyOutput& fault) {
            tell(m_request.onWarning, fault.what());
        } catch (const Error& error) {
            if (companions.choices() != CompanionChoices())
                throw;
            tell(m_request.onWarning, error.what());
        }
        if (m_second && result.answer.kind == AnswerKind::Embedding) {
            run.load(m_model, m_shapes, *m_second, m_wanted);
            const Answer other = readAnswer(m_model, companions, run.inputs(), run.runPlain(m_keep, progress));
            result.answer.similarity = cosineBetween(result.answer.embedding, other.embedding);
        }
        for (const std::string& note : companions.newNotes())
            tell(m_request.onNote, note);
    }

    ValueReport reportOf(ValueId id, const Datum& datum) const {
        return {m_model.value(id).name, typeWithShapeOf(datum), describe(datum), statisticsText(statisticsOf(datum))};
    }

    /// What a plain run cannot give, such as a value inside a body, comes from the debugger.
    ValueData computeWanted(ModelRun& run, const Progress& progress) {
        ValueData values = m_steps ? ValueData() : run.runPlain(m_keep, progress);
        try {
            for (const ValueId id : m_wanted)
                if (!values.contains(id))
                    values[id] = run.debugger(progress).valueOf(id, progress)->datum;
        } catch (const RunError& error) {
            reproduce(run.debugger(progress), error.node());
            throw;
        }
        return values;
    }

    /// The result is empty if no breakpoint is met.
    SetResult stepToBreak(Debugger& debugger, const Progress& progress) {
        debugger.entersAll = m_request.steps;
        try {
            debugger.resume(progress);
        } catch (const RunError& error) {
            reproduce(debugger, error.node());
            throw;
        }
        SetResult result;
        if (const Pause pause = debugger.pause(); !pause.reason.empty()) {
            result = describeBreak(debugger, pause);
            reproduce(debugger, pause.node());
        }
        tell(m_request.onNote, debugger.steppingOverflow(progress));
        return result;
    }

    SetResult describeBreak(Debugger& debugger, const Pause& pause) const {
        SetResult result{.breakReasons = {pause.reason}};
        for (const Pause::Level& level : pause.stack)
            if (level.iteration)
                result.breakReasons.push_back(
                    formatted("In iteration {} of {}.", *level.iteration, graphPath(m_model, level.graph)));
        const auto reportsOf = [&](const std::vector<ValueId>& ids) {
            std::vector<ValueReport> reports;
            for (const ValueId id : ids)
                if (id)
                    reports.push_back(reportOf(id, debugger.valueOf(id)->datum));
            return reports;
        };
        const Node& node = m_model.node(pause.node());
        result.values = reportsOf(pause.culprit ? std::vector{pause.culprit} : node.outputs);
        result.nodeInputs = reportsOf(node.inputs);
        return result;
    }

    void reproduce(Debugger& debugger, NodeId id) {
        const std::filesystem::path& folder = m_request.reproducerFolder;
        if (!id || folder.empty() || m_hasReproduced)
            return;
        m_hasReproduced = true;
        try {
            saveReproducer(debugger, id, folder);
            tell(m_request.onNote, formatted("{} and its inputs are in {}.", describe(m_model, id), folder.string()));
        } catch (const Error& error) {
            tell(m_request.onWarning, formatted("no reproducer was written. {}", error.what()));
        }
    }

    const RunRequest& m_request;
    const Model& m_model;
    Shapes m_shapes;
    std::vector<ValueId> m_wanted;
    bool m_steps;
    KeepLoaded m_keep;
    bool m_hasReproduced = false;
    std::unique_ptr<Runtime> m_runtime;
    std::unique_ptr<ModelRun> m_run;
    /// A second sample, whose embedding is to be compared with that of the first.
    std::optional<InputSpec> m_second;
};

QJsonArray reportsJson(const std::vector<ValueReport>& reports) {
    QJsonArray list;
    for (const ValueReport& report : reports) {
        QJsonObject entry = valueJson(report.name, &report.type);
        if (!report.top.empty())
            entry["top"] = candidatesJson(report.top);
        list.append(entry);
    }
    return list;
}

QJsonObject setJson(const SetResult& set) {
    if (set.answer.kind != AnswerKind::None)
        return {{"outputs", reportsJson(set.values)}, {"answer", set.answer.toJson()}};
    if (set.breakReasons.empty())
        return {{"outputs", reportsJson(set.values)}};
    const QJsonObject stop{{"reason", json(joined(set.breakReasons, " "))},
                           {"outputs", reportsJson(set.values)},
                           {"inputs", reportsJson(set.nodeInputs)}};
    return {{"outputs", QJsonArray()}, {"break", stop}};
}

} // namespace

QJsonObject RunResult::toJson() const {
    QJsonObject object = setJson(sets.front());
    if (sets.front().name.empty())
        return object;
    QJsonArray list;
    for (const SetResult& set : sets) {
        QJsonObject entry = setJson(set);
        entry["name"] = json(set.name);
        list.append(entry);
    }
    object["sets"] = list;
    object["skipped"] = skippedJson(skipped);
    return object;
}

RunResult runJob(const RunRequest& request, const JobContext& context) {
    SampleStream samples(request.inputs);
    const bool hasSeveralSets = samples.isCollection();
    if (hasSeveralSets && hasExtension(request.output, ".npz"))
        fail("{} holds several sets of inputs, so -o must name a folder.", request.inputs.set.string());
    SetRunner runner(request, context, hasSeveralSets ? KeepLoaded::Yes : KeepLoaded::No);
    SkippedSamples skipped(request.onWarning);
    RunResult result;
    const Progress progress = context.startStage("Running");
    while (const std::optional<Sample> sample = samples.next()) {
        try {
            runner.load(sample->inputs);
        } catch (const Error& error) {
            skipped.add(*sample, error);
            continue;
        }
        skipped.noteSuccess();
        std::filesystem::path output = request.output;
        if (hasSeveralSets && !output.empty())
            output /= sample->row > 0 ? formatted("row_{}", sample->row) : sample->name;
        if (hasSeveralSets && request.onSetStarted)
            request.onSetStarted(sample->name);
        if (!request.keepsAllSets)
            result.sets.clear();
        SetResult& set = result.sets.emplace_back(runner.run(output, samples.partOf(progress)));
        set.name = sample->name;
        result.hasBroken = result.hasBroken || !set.breakReasons.empty();
        if (request.onSetFinished)
            request.onSetFinished(set);
    }
    skipped.requireSuccess();
    result.skipped = skipped.kept();
    result.skippedCount = skipped.count();
    return result;
}

} // namespace graft
