#include "app/worker/sessions.h"

#include "app/worker/libraries.h"
#include "core/base/error.h"
#include "core/base/platform/process.h"
#include "core/base/text.h"

#include <onnxruntime/core/session/onnxruntime_session_options_config_keys.h>

namespace graft {
namespace {

constexpr const char* providerEnding = "ExecutionProvider";
/// In the order of RuntimeOptions::Optimisation.
constexpr std::array optimisationLevels{ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED, ORT_ENABLE_ALL};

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

void setThreads(Ort::SessionOptions& options, int threads, SessionUse use) {
    // Left to choose, the runtime pins its threads. The worker, woken while the window draws, then shares a core with
    // one of them.
    if (use == SessionUse::Repeated && threads == 0)
        threads = physicalCoreCount();
    if (use == SessionUse::Brief && threads == 0) {
        options.DisablePerSessionThreads();
        return;
    }
    options.SetIntraOpNumThreads(threads);
    // Threads that spin after a run would take the cores from Graft.
    options.AddConfigEntry(kOrtSessionOptionsConfigForceSpinningStop, use == SessionUse::Timed ? "0" : "1");
}

Ort::SessionOptions optionsFor(const message::Model& model, const SessionPurpose& purpose) {
    // Options log a key that is set twice, and abort while there is no environment to log to.
    environment();
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(optimisationLevels.at(model.optimisation()));
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
    setThreads(options, model.threads(), purpose.use);
    if (purpose.use == SessionUse::Brief)
        options.DisableCpuMemArena();
    if (!purpose.profilePrefix.empty())
        options.EnableProfiling(purpose.profilePrefix.c_str());
    if (!model.provider().empty())
        addProvider(options, model.provider());
    addCustomOps(options, model);
    options.AddConfigEntry("graft.onednn.threads", std::to_string(model.threads()).c_str());
    options.AddConfigEntry(kOrtSessionOptionsConfigDisablePrepacking, model.prepacks() ? "0" : "1");
    for (const message::Model::Setting& setting : model.settings())
        options.AddConfigEntry(setting.key().c_str(), setting.value().c_str());
    options.AddConfigEntry(kOrtSessionOptionsModelExternalInitializersFileFolderPath, "/");
    // Asked for a data file as well, the runtime writes the weights of bodies twice and cannot load the result.
    if (!purpose.optimisedCopy.empty())
        options.SetOptimizedModelFilePath(purpose.optimisedCopy.c_str());
    return options;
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

Ort::Session loadSession(const message::Model& model, const SessionPurpose& purpose) {
    const std::string& bytes = model.proto();
    Ort::SessionOptions options = optionsFor(model, purpose);
    try {
        return {environment(), bytes.data(), bytes.size(), options};
    } catch (const Ort::Exception& error) {
        // Unoptimised, the runtime trips over casts that it put into some float16 models itself.
        const bool isUnoptimised = optimisationLevels.at(model.optimisation()) == ORT_DISABLE_ALL;
        if (!isUnoptimised || !std::string_view(error.what()).contains("InsertedPrecisionFreeCast"))
            throw;
        options.SetGraphOptimizationLevel(ORT_ENABLE_BASIC);
        return {environment(), bytes.data(), bytes.size(), options};
    }
}

} // namespace graft
