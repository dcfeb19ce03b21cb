#include "app/worker/sessions.h"

#include "app/worker/libraries.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <onnxruntime/core/session/onnxruntime_session_options_config_keys.h>

#include <fstream>
#include <sched.h>
#include <set>

namespace graft {
namespace {

constexpr const char* providerEnding = "ExecutionProvider";

void addProvider(Ort::SessionOptions& options, const std::string& wanted) {
    const std::vector<std::string> names = providerNames();
    const auto found = std::ranges::find_if(names, [spelling = lowerCase(trimmed(wanted))](const std::string& name) {
        return spelling == lowerCase(name) || spelling == lowerCase(name + providerEnding);
    });
    if (found == names.end())
        fail("This ONNX Runtime has no execution provider \"{}\". It has: {}.", wanted, joined(names, ", "));
    if (*found != "CPU")
        options.AppendExecutionProvider(*found + providerEnding);
}

/// The physical cores that this process may use.
int coreCount() {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::set<std::string> cores;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        std::string siblings = std::to_string(cpu);
        std::ifstream(formatted("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >> siblings;
        cores.insert(siblings);
    }
    return std::max(1, static_cast<int>(cores.size()));
}

Ort::SessionOptions optionsFor(const RunRequest& request) {
    constexpr std::array levels{ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED, ORT_ENABLE_ALL};
    // Options log a key that is set twice, and abort while there is no environment to log to.
    environment();
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(levels.at(std::to_underlying(request.options.optimisation)));
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
    // A timed session is as any program would have it. Others are brief, or must not spin while Graft waits.
    const bool isTimed = request.task == RunRequest::Task::Time;
    // Left to choose, the runtime pins its threads. The worker, woken while the window draws, then shares a core with
    // one.
    const int threads = request.staysLoaded && request.options.threads == 0 ? coreCount() : request.options.threads;
    if (isTimed || threads > 0)
        options.SetIntraOpNumThreads(threads).AddConfigEntry(kOrtSessionOptionsConfigForceSpinningStop,
                                                             isTimed ? "0" : "1");
    else
        options.DisablePerSessionThreads();
    if (!isTimed && !request.staysLoaded)
        options.DisableCpuMemArena();
    if (!request.profilePrefix.empty())
        options.EnableProfiling(request.profilePrefix.c_str());
    if (!request.options.provider.empty())
        addProvider(options, request.options.provider);
    addCustomOps(options, request);
    options.AddConfigEntry("graft.onednn.threads", std::to_string(request.options.threads).c_str());
    options.AddConfigEntry(kOrtSessionOptionsConfigDisablePrepacking, request.prepack ? "0" : "1");
    for (const auto& [key, value] : request.options.session)
        options.AddConfigEntry(key.c_str(), value.c_str());
    options.AddConfigEntry(kOrtSessionOptionsModelExternalInitializersFileFolderPath, "/");
    // Asked for a data file as well, the runtime writes the weights of bodies twice and cannot load the result.
    if (!request.optimisedCopy.empty())
        options.SetOptimizedModelFilePath(request.optimisedCopy.c_str());
    return options;
}

std::shared_ptr<Ort::Session> load(const RunRequest& request) {
    const std::string& model = request.model;
    Ort::SessionOptions options = optionsFor(request);
    try {
        return std::make_shared<Ort::Session>(environment(), model.data(), model.size(), options);
    } catch (const Ort::Exception& error) {
        // Unoptimised, the runtime trips over casts that it put into some float16 models itself.
        if (request.options.optimisation != RuntimeOptions::Optimisation::Off ||
            !std::string_view(error.what()).contains("InsertedPrecisionFreeCast"))
            throw;
        options.SetGraphOptimizationLevel(ORT_ENABLE_BASIC);
        return std::make_shared<Ort::Session>(environment(), model.data(), model.size(), options);
    }
}

} // namespace

/// With one pool of threads for all sessions, as stepping makes a session for each node.
Ort::Env& environment() {
    static Ort::Env env = [] {
        Ort::ThreadingOptions threads;
        threads.SetGlobalInterOpNumThreads(1).SetGlobalSpinControl(0);
        Ort::Env created(threads, ORT_LOGGING_LEVEL_FATAL, "graft");
        created.DisableTelemetryEvents();
        return created;
    }();
    return env;
}

std::vector<std::string> providerNames() {
    std::vector<std::string> names = Ort::GetAvailableProviders();
    for (std::string& name : names)
        name = name.substr(0, name.find(providerEnding));
    return names;
}

std::shared_ptr<Ort::Session> sessionFor(const RunRequest& request) {
    static struct {
        std::string model;
        RuntimeOptions options;
        std::shared_ptr<Ort::Session> session;
    } kept;
    if (kept.session && kept.model == request.model && kept.options == request.options)
        return kept.session;
    kept = {};
    std::shared_ptr<Ort::Session> session = load(request);
    if (request.staysLoaded)
        kept = {request.model, request.options, session};
    return session;
}

} // namespace graft
