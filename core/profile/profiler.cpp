#include "core/profile/profiler.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/transaction.h"
#include "core/placement/flat_model.h"
#include "core/placement/node_places.h"
#include "core/profile/attribution.h"
#include "core/profile/machine.h"
#include "core/profile/provider_kernels.h"
#include "core/profile/rounds.h"
#include "core/runtime/engine_ops.h"
#include "core/samples/sample_stream.h"

#include <QElapsedTimer>
#include <onnx/defs/attr_proto_util.h>

namespace graft {

namespace {

TimedRuns timeModel(const Model& model, const Shapes& shapes, const Inputs& inputs, const RuntimeOptions& options,
                    const Repeats& repeats, Runtime& runtime, const Progress& progress) {
    try {
        return RunSession(model, shapes, runtime, inputs.data, modelOutputs(model))
            .time(options, repeats, false, progress);
    } catch (const RunError& error) {
        throw withDoubtfulInputs(error, model, inputs);
    }
}

Inputs inputsFor(const Model& model, const Shapes& shapes, const ProfileOptions& options) {
    return makeInputs(model, shapes, firstSample(options.inputs));
}

/// The options for the flat model, whose nodes have other ids.
RuntimeOptions flatOptions(RuntimeOptions options, const FlatModel& flat) {
    const Engine chosen = options.engine;
    if (chosen.nodes.empty())
        return options;
    for (const GraphId graph : flat.model().graphs())
        for (const NodeId id : flat.model().nodes(graph))
            if (const std::vector<NodeId> lineage = flat.lineage(id);
                !lineage.empty() && chosen.covers(lineage.front()))
                options.engine.nodes.insert(id);
    return options;
}

/// Runs what the runtime made of the model once more as a model of its own, where each kernel has a unique name.
TimedRuns recordKernels(const Model& optimised, const Model& source, const ValueData& inputs,
                        const ProfileOptions& options, const Repeats& repeats, Runtime& runtime,
                        const Progress& progress) {
    ValueData feeds;
    for (const ValueId id : requiredInputs(optimised))
        for (const auto& [given, datum] : inputs)
            if (source.value(given).name == optimised.value(id).name)
                feeds[id] = datum;
    RuntimeOptions asItIs = options.runtime.unoptimised();
    asItIs.engine.isAppliedAlready = true;
    try {
        return RunSession(optimised, Shapes(), runtime, std::move(feeds), modelOutputs(optimised))
            .time(asItIs, repeats, true, progress);
    } catch (const RunError& error) {
        fail("The runtime cannot run its own optimized model. {}", error.what());
    }
}

RuntimeEvents eventsAfterWarmUp(const TimedRuns& profiled, const Repeats& repeats) {
    RuntimeEvents events = readRuntimeEvents(profiled.events);
    if (std::ssize(events.runs) > repeats.warmUp)
        events.runs.erase(events.runs.begin(), events.runs.begin() + repeats.warmUp);
    return events;
}

/// The runtime gives its casts of a float16 value one name in a body and around it, and then refuses its own file.
void renameShadowingValues(Model& model) {
    const auto liesAround = [&model](GraphId outer, GraphId inner) {
        while (model.graph(inner).owner) {
            inner = model.node(model.graph(inner).owner).graph;
            if (inner == outer)
                return true;
        }
        return false;
    };
    Transaction transaction(model);
    for (const ValueId id : model.values()) {
        Value value = model.value(id);
        if (value.graph == model.main() || !model.producer(id) ||
            std::ranges::none_of(model.valuesNamed(value.name),
                                 [&](ValueId other) { return liesAround(model.value(other).graph, value.graph); }))
            continue;
        value.name = unusedValueName(model, value.name);
        transaction.put(id, std::move(value));
    }
    transaction.commit();
}

/// Runs a model with the runtime's profiler on.
struct KernelRecorder {
    std::size_t nodeCount = 0;
    std::function<TimedRuns(const Repeats&, Runtime&)> record;
};

/// Fills in the latency, the costs of loading and the state of the machine, and returns the profiled runs. Timed and
/// profiled runs take turns, so that a slow spell of the machine falls on both alike.
RuntimeEvents measureInRounds(Profile& profile, const Shapes& shapes, const Inputs& inputs,
                              const KernelRecorder& recorder, const ProfileOptions& options,
                              const RuntimeFactory& runtimes, const Progress& progress) {
    const Progress quiet{progress.stop};
    std::vector<TimedRound> rounds;
    RuntimeEvents events;
    RoundPlan plan(profile.model, options);
    while (!plan.isDone()) {
        progress.report(std::lerp(0.15, 0.85, plan.fractionDone()));
        QElapsedTimer timer;
        timer.start();
        const std::unique_ptr<Runtime> runtime = runtimes();
        const TimedRuns timed =
            timeModel(profile.model, shapes, inputs, options.runtime, plan.timedRepeats(), *runtime, quiet);
        if (rounds.empty()) {
            profile.loadMs = timed.loadMs;
            profile.peakBytes = timed.peakBytes;
            profile.setup.settings["runtime_version"] = timed.runtimeVersion;
        }
        const bool isBrief = options.repeats == 1;
        const double referenceMs = timeReferenceJob(*runtime, options.runtime.threads, isBrief, quiet);
        const Repeats repeats = plan.profiledRepeats(recorder.nodeCount);
        const TimedRuns profiled = recorder.record(repeats, *runtime);
        events.addRound(eventsAfterWarmUp(profiled, repeats));
        rounds.push_back({timed.runsMs, referenceMs, timed.waiting, profiled.waiting});
        plan.finishRound(std::chrono::duration<double>(timer.durationElapsed()).count());
        if (plan.isDone() && RoundsSummary(rounds).needsMoreRounds())
            plan.addRoundIfAllowed();
    }
    const RoundsSummary summary(rounds);
    profile.latency = summary.latency;
    profile.machine = summary.machine;
    for (RuntimeEvents::Run& run : events.runs)
        run.slowness = summary.slowness[run.round];
    return events;
}

NodeId kernelNamed(const Model& optimised, const std::string& name) {
    const std::vector<NodeId> named = nodesNamedIn(name);
    return !named.empty() && optimised.has(named.front()) ? named.front() : NodeId{};
}

/// Puts the names that the user knows in place of those of the run copies.
void nameKernels(Profile& profile, Model optimised) {
    Transaction transaction(optimised);
    std::unordered_map<std::string, int> uses;
    for (ProfiledKernel& kernel : profile.kernels) {
        const NodeId id = kernelNamed(optimised, kernel.name);
        if (!id)
            continue;
        Node node = optimised.node(id);
        if (node.domain() == engineDomain)
            kernel.place = profile.runtime.engine.title();
        kernel.name = node.name().empty() ? node.opType() : node.name();
        onnx::NodeProto proto = *node.proto;
        const std::string label = profile.label(kernel);
        const int earlier = uses[label]++;
        proto.set_name(kernel.name = earlier == 0 ? label : formatted("{} ({})", label, earlier + 1));
        node.proto = share(std::move(proto));
        transaction.put(id, std::move(node));
    }
    transaction.commit();
    profile.optimised = std::move(optimised);
}

void attributeByPlacement(Profile& profile, const RuntimeEvents& events, const Placement& placement,
                          const FlatModel& flat, const Progress& progress) {
    const OriginsByName origins = originsByPlacement(events, placement);
    const Shapes sized(flat.model(), profile.setup.sizes, progress);
    Attribution{flat.model(), sized,
                [&origins](const RuntimeEvents::Kernel& kernel) { return origins.at(kernel.name); },
                [&flat](NodeId id) { return flat.lineage(id); }}
        .apply(events, profile);
    for (ProfiledKernel& kernel : profile.kernels)
        kernel.name = profile.label(kernel);
}

Peaks measurePeaks(const RuntimeOptions& options, Runtime& runtime, const Progress& progress) {
    constexpr int irVersion = 10;
    onnx::ModelProto model;
    model.set_ir_version(irVersion);
    model.add_opset_import()->set_domain(engineDomain);
    model.mutable_opset_import(0)->set_version(1);
    model.mutable_graph()->set_name("peaks");
    model.mutable_graph()->add_output()->set_name("peaks");
    onnx::NodeProto& node = *model.mutable_graph()->add_node();
    node.set_domain(engineDomain);
    node.set_op_type("Peaks");
    node.add_output("peaks");
    *node.add_attribute() =
        onnx::MakeAttribute("bfloat16", std::int64_t{options.engine.kind == Engine::Kind::OneDnnBfloat16});
    const RuntimeOptions withEngine{.threads = options.threads, .engine = {Engine::Kind::OneDnn}};
    const RuntimeRequest request{.model = {.bytes = model.SerializeAsString(), .options = withEngine},
                                 .call = {.fetch = {"peaks"}}};
    // A model that is kept gets threads of its own, one for each core.
    const Tensor peaks = runtime.runAndKeep(request, progress).front().tensor;
    return {peaks.numberAt(0), peaks.numberAt(1)};
}

} // namespace

ProfileSetup setupOfProfile(const Model& model, const ProfileOptions& options) {
    return ProfileSetup::of(model, inputsFor(model, Shapes(model), options).data, options.runtime, options.warmUp);
}

Profile profileModel(const Model& model, const ProfileOptions& options, const RuntimeFactory& runtimes,
                     const Progress& progress) {
    const Progress quiet{progress.stop};
    const Shapes shapes(model, {}, quiet);
    const Inputs inputs = inputsFor(model, shapes, options);
    Profile profile{.model = model,
                    .runtime = options.runtime,
                    .setup = ProfileSetup::of(model, inputs.data, options.runtime, options.warmUp)};

    progress.report(0.05);
    const std::unique_ptr<Runtime> runtime = runtimes();
    const FlatModel flat(model, quiet);
    const Shapes flatShapes = model.root().functions.empty() ? shapes : Shapes(flat.model(), {}, quiet);
    if (options.runtime.usesProvider()) {
        const Placement placement =
            placeNodes(flat.model(), flatShapes, flatOptions(options.runtime, flat), *runtime, quiet);
        const auto recordWhole = [&](const Repeats& repeats, Runtime& fresh) {
            return RunSession(flat.model(), flatShapes, fresh, inputs.data, modelOutputs(flat.model()))
                .time(flatOptions(options.runtime, flat), repeats, true, quiet);
        };
        const KernelRecorder recorder{flat.model().nodeCount(), recordWhole};
        attributeByPlacement(profile, measureInRounds(profile, shapes, inputs, recorder, options, runtimes, progress),
                             placement, flat, quiet);
        return profile;
    }
    Model optimised = RunSession(flat.model(), flatShapes, *runtime, inputs.data, modelOutputs(flat.model()))
                          .optimised(flatOptions(options.runtime, flat), quiet);
    const Table<NodeId, KernelOrigin> origins = kernelOrigins(flat.model(), optimised);
    renameShadowingValues(optimised);
    const auto record = [&](const Repeats& repeats, Runtime& fresh) {
        return recordKernels(optimised, model, inputs.data, options, repeats, fresh, quiet);
    };
    const RuntimeEvents events =
        measureInRounds(profile, shapes, inputs, {optimised.nodeCount(), record}, options, runtimes, progress);

    progress.report(0.85);
    const Shapes sized(flat.model(), profile.setup.sizes, quiet);
    Attribution{flat.model(), sized,
                [&](const RuntimeEvents::Kernel& kernel) { return origins[kernelNamed(optimised, kernel.name)]; },
                [&flat](NodeId id) { return flat.lineage(id); }}
        .apply(events, profile);
    nameKernels(profile, std::move(optimised));
    if (options.measuresPeaks)
        profile.peaks = measurePeaks(options.runtime, *runtime, quiet);
    return profile;
}

SizeSweep SizeSweep::parse(const Model& model, std::string_view text) {
    constexpr std::size_t maxSizes = 1000;
    const auto refuse = [text] {
        fail("A sweep is NAME=1,2,8 or NAME=1..32 with sizes above 0, and \"{}\" is not.", text);
    };
    const auto sizeOf = [&refuse](std::string_view digits) {
        const std::int64_t size = parseNumber<std::int32_t>(digits).value_or(0);
        if (size < 1)
            refuse();
        return size;
    };
    const std::size_t split = text.rfind('=');
    if (split == std::string_view::npos)
        refuse();
    SizeSweep sweep{parseDimValues(model, {std::string(text.substr(0, split)) + "=1"}).begin()->first};
    for (const std::string_view item : splitList(text.substr(split + 1))) {
        const std::size_t dots = item.find("..");
        const std::int64_t last = sizeOf(dots == std::string_view::npos ? item : item.substr(dots + 2));
        for (std::int64_t size = sizeOf(item.substr(0, dots)); size < last; size *= 2)
            sweep.sizes.push_back(size);
        sweep.sizes.push_back(last);
        if (sizeOf(item.substr(0, dots)) > last)
            refuse();
    }
    if (sweep.sizes.empty() || sweep.sizes.size() > maxSizes)
        refuse();
    return sweep;
}

void SizeSweep::run(const Model& model, ProfileOptions options, const RuntimeFactory& runtimes,
                    const Progress& progress) {
    const Shapes shapes(model, {}, {progress.stop});
    options.inputs = firstSample(options.inputs);
    for (const std::int64_t size : sizes) {
        progress.report(static_cast<double>(latencies.size()) / static_cast<double>(sizes.size()));
        options.inputs.dims[dimension] = size;
        try {
            const Inputs inputs = makeInputs(model, shapes, options.inputs);
            ProfileSetup setup = ProfileSetup::of(model, inputs.data, options.runtime, options.warmUp);
            if (const std::int64_t got = setup.sizes[dimension]; got != size)
                fail("The inputs that were given fix it at {}. Let them be generated.", got);
            const std::unique_ptr<Runtime> runtime = runtimes();
            const TimedRuns timed = timeModel(model, shapes, inputs, options.runtime, RoundPlan::inOneRound(options),
                                              *runtime, {progress.stop});
            latencies.push_back(Latency::of({timed.runsMs}));
        } catch (const Cancelled&) {
            throw;
        } catch (const Error& error) {
            fail("At {}={}: {}", dimension, size, error.what());
        }
    }
}

} // namespace graft
