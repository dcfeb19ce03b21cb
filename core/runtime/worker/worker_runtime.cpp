#include "core/runtime/worker/worker_runtime.h"

#include "core/base/platform/shared_library.h"
#include "core/io/pending_file.h"
#include "core/io/scratch_folder.h"
#include "core/io/state_folder.h"
#include "core/model/records.h"
#include "core/runtime/provider_names.h"
#include "core/runtime/worker/codec.h"
#include "core/runtime/worker/worker_process.h"

#include <QCoreApplication>
#include <QFile>
#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;

namespace {

std::vector<CustomOp::Parameter> parametersIn(const auto& list) {
    std::vector<CustomOp::Parameter> parameters;
    for (const message::CustomOp::Parameter& each : list) {
        CustomOp::Parameter& parameter = parameters.emplace_back(each.element_type());
        if (each.is_variadic()) {
            parameter.arity = OpParameter::Arity::Variadic;
            parameter.minCount = each.min_count();
            parameter.isHomogeneous = each.is_homogeneous();
        } else if (each.is_optional()) {
            parameter.arity = OpParameter::Arity::Optional;
        }
    }
    return parameters;
}

CustomOp customOpIn(const message::CustomOp& op) {
    return {.domain = std::string(canonicalDomain(op.domain())),
            .name = op.name(),
            .sinceVersion = op.since_version(),
            .apiVersion = op.api_version(),
            .provider = op.provider(),
            .isV2 = op.is_v2(),
            .infersShapes = op.infers_shapes(),
            .inputs = parametersIn(op.inputs()),
            .outputs = parametersIn(op.outputs())};
}

/// The library of the oneDNN engine, which comes with Graft.
fs::path engineLibraryPath() {
    return toPath(QCoreApplication::applicationDirPath()).parent_path() / "lib/graft" / libraryFileName("graft-onednn");
}

class WorkerRuntime final : public Runtime {
public:
    WorkerRuntime(PluginLibrarySource plugins, RuntimeWarning warn)
        : m_plugins(std::move(plugins)), m_warn(std::move(warn)) {}
    /// Single steps fall back as a matter of course, so only at the end is it known that none ran on the provider.
    ~WorkerRuntime() override { warnOfIdleProvider(); }

    ModelHandle load(const RunnableModel& model, const Progress& progress) override {
        const ModelHandle handle{++m_lastHandle};
        message::Request request;
        write(model, *request.mutable_load()->mutable_model());
        request.mutable_load()->set_handle(std::to_underlying(handle));
        forgetUseOfProvider();
        send(request, progress);
        warnOfIdleProvider();
        m_loaded.insert(handle);
        return handle;
    }

    bool isLoaded(ModelHandle handle) override {
        dropUnusableProcess();
        return m_loaded.contains(handle);
    }

    void unload(ModelHandle handle) override {
        if (m_loaded.erase(handle) > 0)
            m_toUnload.push_back(handle);
    }

    std::vector<Datum> run(ModelHandle handle, const RunCall& call, const Progress& progress) override {
        message::Request request;
        request.mutable_run()->set_handle(std::to_underlying(handle));
        write(call, *request.mutable_run()->mutable_call());
        return valuesIn(send(request, progress), call);
    }

    std::vector<Datum> runOnce(const RuntimeRequest& run, const Progress& progress) override {
        message::Request request;
        write(run.model, *request.mutable_run_once()->mutable_model());
        write(run.call, *request.mutable_run_once()->mutable_call());
        return valuesIn(send(request, progress), run.call);
    }

    TimedRuns time(const RuntimeRequest& run, const Repeats& repeats, bool withProfiler,
                   const Progress& progress) override {
        message::Request request;
        message::Request::Time& task = *request.mutable_time();
        write(run.model, *task.mutable_model());
        write(run.call, *task.mutable_call());
        task.set_warm_up(repeats.warmUp);
        task.set_min_runs(repeats.minRuns);
        task.set_max_runs(repeats.maxRuns);
        task.set_seconds(repeats.seconds);
        if (withProfiler)
            task.set_profile_prefix((scratch() / "graft-profile").native());
        const message::Timing timing = send(request, progress).timing();
        return {.loadMs = timing.load_ms(),
                .runsMs = {timing.runs_ms().begin(), timing.runs_ms().end()},
                .waiting = timing.waiting(),
                .peakBytes = timing.peak_bytes(),
                .events = withProfiler ? readFile(timing.events_file()) : "",
                .runtimeVersion = timing.runtime_version()};
    }

    std::vector<onnx::TypeProto> outputTypes(const RunnableModel& model, std::chrono::seconds timeLimit,
                                             const Progress& progress) override {
        message::Request request;
        write(model, *request.mutable_output_types());
        const message::Reply reply = send(request, progress, timeLimit);
        std::vector<onnx::TypeProto> types;
        for (const std::string& bytes : reply.output_types())
            parseMessage(bytes, types.emplace_back());
        return types;
    }

    void writeOptimised(const RunnableModel& model, const fs::path& path, const Progress& progress) override {
        message::Request request;
        write(model, *request.mutable_write_optimised()->mutable_model());
        request.mutable_write_optimised()->set_path(path.native());
        send(request, progress);
    }

    void check(const RunnableModel& model, const Progress& progress) override {
        message::Request request;
        request.mutable_check()->set_proto(model.bytes);
        send(request, progress);
    }

    LibraryContents describeLibrary(const fs::path& path, std::chrono::seconds timeLimit,
                                    const Progress& progress) override {
        message::Request request;
        request.set_describe_library(path.native());
        const message::Reply reply = send(request, progress, timeLimit);
        LibraryContents contents{.declarations = reply.declarations()};
        for (const message::CustomOp& op : reply.custom_ops())
            contents.ops.push_back(customOpIn(op));
        return contents;
    }

    ProviderAssignment assignment(const RunnableModel& model, const Progress& progress) override {
        message::Request request;
        write(model, *request.mutable_assignment());
        const message::Reply reply = send(request, progress);
        ProviderAssignment assignment{.log = {reply.log().begin(), reply.log().end()}};
        for (const message::AssignedPart& each : reply.parts()) {
            ProviderAssignment::Part& part = assignment.parts.emplace_back(providerTitle(each.provider()));
            for (const message::AssignedPart::Node& node : each.nodes())
                part.nodes.emplace_back(node.name(), node.op_type());
        }
        return assignment;
    }

    RuntimeFacts facts(const Progress& progress) override {
        message::Request request;
        request.mutable_describe_runtime();
        const message::Reply reply = send(request, progress);
        return {reply.runtime_version(),
                {reply.providers().begin(), reply.providers().end()},
                {reply.plugin_failures().begin(), reply.plugin_failures().end()}};
    }

    std::string idleProvider() const override { return m_hasUsedProvider ? "" : m_idleProvider; }

    RuntimeInstall install() const override { return plugins().runtime; }

    std::unique_ptr<Runtime> onInstall(const RuntimeInstall& install) const override {
        PluginLibraries libraries = plugins();
        libraries.runtime = install;
        return std::make_unique<WorkerRuntime>([libraries] { return libraries; }, nullptr);
    }

    void setTimeLimit(std::chrono::seconds timeLimit) override { m_timeLimit = timeLimit; }

    const fs::path& scratch() const override { return m_scratch.path(); }
    std::uint64_t revision() const override { return plugins().revision; }

private:
    PluginLibraries plugins() const { return m_plugins ? m_plugins() : PluginLibraries(); }

    void warnOfIdleProvider() {
        if (m_warn && !idleProvider().empty() && !std::exchange(m_hasWarned, true))
            m_warn(idleProviderText(m_idleProvider));
    }

    void forgetUseOfProvider() {
        m_idleProvider.clear();
        m_hasUsedProvider = false;
        m_hasWarned = false;
    }

    /// Every model that is sent is about to be loaded, so the kept one makes room for it.
    void write(const RunnableModel& model, message::Model& into) {
        unloadKeptModel();
        const RuntimeOptions& options = model.options;
        into.set_proto(model.bytes);
        into.set_optimisation(std::to_underlying(options.optimisation));
        into.set_threads(options.threads);
        into.set_provider(options.provider);
        into.set_prepacks(model.prepacks);
        into.set_may_be_lowered(model.mayBeLowered);
        if (options.usesProvider() && std::exchange(m_lastProvider, options.provider) != options.provider)
            forgetUseOfProvider();
        for (const auto& [key, value] : options.providerOptions) {
            message::Model::Setting& setting = *into.add_provider_options();
            setting.set_key(key);
            setting.set_value(value);
        }
        for (const auto& [key, value] : options.session) {
            message::Model::Setting& setting = *into.add_settings();
            setting.set_key(key);
            setting.set_value(value);
        }
        const std::vector<fs::path> libraries = model.libraries.empty() ? plugins().paths : model.libraries;
        for (const fs::path& path : libraries)
            into.add_libraries(path.native());
        if (options.engine.kind != Engine::Kind::Ort)
            into.add_libraries(engineLibraryPath().native());
    }

    void write(const RunCall& call, message::Call& into) {
        // The worker has read the feeds of the last call by now.
        for (const fs::path& path : m_codec.finishMessage())
            QFile::remove(path);
        for (const auto& [name, datum] : call.feeds) {
            message::Call::Feed& feed = *into.add_feeds();
            feed.set_name(name);
            m_codec.write(datum, *feed.mutable_datum());
        }
        into.mutable_fetch()->Assign(call.fetch.begin(), call.fetch.end());
        const auto writeHeld = [](const auto& pairs, auto& list) {
            for (const auto& [name, key] : pairs) {
                message::Call::Held& held = *list.Add();
                held.set_name(name);
                held.set_key(key);
            }
        };
        writeHeld(call.hold, *into.mutable_hold());
        writeHeld(call.heldFeeds, *into.mutable_held_feeds());
    }

    std::vector<Datum> valuesIn(const message::Reply& reply, const RunCall& call) const {
        if (std::cmp_not_equal(reply.values_size(), call.fetch.size()))
            throw RuntimeFailure("The runtime's process gave a reply that makes no sense.");
        std::vector<Datum> values;
        for (const message::Datum& value : reply.values())
            values.push_back(m_codec.read(value, DatumCodec::Files::Owned));
        return values;
    }

    /// A process with outdated plugins is of no use either, since a library cannot be unloaded safely.
    void dropUnusableProcess() {
        if (m_process && m_process->isAlive() && m_revisionOfProcess == revision())
            return;
        m_process.reset();
        m_loaded.clear();
        m_toUnload.clear();
    }

    message::Reply send(message::Request& request, const Progress& progress, std::chrono::seconds timeLimit = {}) {
        progress.check();
        dropUnusableProcess();
        if (!m_process) {
            m_revisionOfProcess = revision();
            m_process = std::make_unique<WorkerProcess>(scratch(), install());
        }
        for (const ModelHandle handle : std::exchange(m_toUnload, {}))
            request.add_unload(std::to_underlying(handle));
        if (timeLimit.count() == 0)
            timeLimit = m_timeLimit;
        QDeadlineTimer deadline(QDeadlineTimer::Forever);
        if (timeLimit.count() > 0)
            deadline.setRemainingTime(timeLimit);

        message::Reply reply;
        parseMessage(m_process->exchange(framed(request), deadline, progress), reply);
        if (reply.is_setup_error())
            throw SetupFailure(reply.error());
        if (!reply.error().empty())
            throw RuntimeFailure(reply.error());
        if (reply.used_provider())
            m_hasUsedProvider = true;
        else if (reply.has_used_provider())
            m_idleProvider = providerTitle(m_lastProvider);
        return reply;
    }

    PluginLibrarySource m_plugins;
    RuntimeWarning m_warn;
    std::chrono::seconds m_timeLimit{};
    std::string m_lastProvider;
    /// One that took no node of some model.
    std::string m_idleProvider;
    bool m_hasUsedProvider = false;
    bool m_hasWarned = false;
    ScratchFolder m_scratch{ScratchFolder::Purpose::Run};
    DatumCodec m_codec{m_scratch.path(), "graft-in"};
    std::unique_ptr<WorkerProcess> m_process;
    std::uint64_t m_revisionOfProcess = 0;
    std::uint64_t m_lastHandle = 0;
    std::set<ModelHandle> m_loaded;
    /// The worker hears of these with the next request.
    std::vector<ModelHandle> m_toUnload;
};

} // namespace

RuntimeFactory workerRuntimes(PluginLibrarySource plugins, RuntimeWarning warn) {
    return [plugins = std::move(plugins), warn = std::move(warn)] {
        return std::make_unique<WorkerRuntime>(plugins, warn);
    };
}

} // namespace graft
