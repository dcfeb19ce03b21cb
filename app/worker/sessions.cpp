#include "app/worker/sessions.h"

#include "app/worker/libraries.h"
#include "app/worker/providers.h"
#include "app/worker/runtime_library.h"
#include "core/base/platform/process.h"
#include "core/base/text.h"
#include "core/ops/newer_ops.h"
#include "core/runtime/provider_names.h"
#include "core/runtime/runtime.h"

#include <QRegularExpression>
#include <onnx/onnx_pb.h>
#include <onnxruntime/core/session/onnxruntime_session_options_config_keys.h>

namespace graft {
namespace {

/// In the order of RuntimeOptions::Optimisation.
constexpr std::array optimisationLevels{ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED, ORT_ENABLE_ALL};

OrtLoggingLevel logLevelFor(const message::Model& model, const SessionPurpose& purpose) {
    if (purpose.explainsAssignment)
        return ORT_LOGGING_LEVEL_INFO;
    return isCpuProvider(model.provider()) ? ORT_LOGGING_LEVEL_FATAL : ORT_LOGGING_LEVEL_ERROR;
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
    options.SetLogSeverityLevel(logLevelFor(model, purpose));
    setThreads(options, model.threads(), purpose.use);
    if (purpose.use == SessionUse::Brief)
        options.DisableCpuMemArena();
    if (!purpose.profilePrefix.empty())
        options.EnableProfiling(purpose.profilePrefix.c_str());
    if (purpose.explainsAssignment || !isCpuProvider(model.provider()))
        options.AddConfigEntry(kOrtSessionOptionsRecordEpGraphAssignmentInfo, "1");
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

Ort::Session loadBytes(const std::string& bytes, const message::Model& model, Ort::SessionOptions& options) {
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

/// The model is first tried as it is, so that one which the runtime takes costs nothing more.
Ort::Session loadLowering(const message::Model& model, Ort::SessionOptions& options) {
    try {
        return loadBytes(model.proto(), model, options);
    } catch (const Ort::Exception& error) {
        onnx::ModelProto proto;
        if (!model.may_be_lowered() || !proto.ParseFromString(model.proto()))
            throw;
        const int opset = newestOpsetIn(proto);
        if (opset <= opsetOfEveryRuntime && proto.ir_version() < newestDescribedIrVersion)
            throw;
        RuntimeLimits limits = runtimeLimits();
        const bool isTooNew = opset > limits.opset || proto.ir_version() > limits.irVersion;
        // A runtime may load an opset before it has kernels for the ops that changed in it.
        const bool lacksKernel = error.GetOrtErrorCode() == ORT_NOT_IMPLEMENTED && opset > opsetOfEveryRuntime;
        if (!isTooNew && !lacksKernel)
            throw;
        if (!isTooNew)
            limits.opset = opset - 1;
        lowerVersions(proto, limits);
        message::Model lowered = model;
        lowered.set_proto(proto.SerializeAsString());
        try {
            return loadLowering(lowered, options);
        } catch (const Ort::Exception& later) {
            if (!isTooNew || !std::string_view(later.what()).contains("Type Error"))
                throw;
            fail(
                "{} loads opsets up to {}, in which an op does not take a type that the model gives it. {} It says: {}",
                limits.name, limits.opset, runtimeThatTakes(std::max(limits.opset + 1, opset - 1)), later.what());
        }
    }
}

bool hasNodeOffCpu(const Ort::Session& session) {
    return std::ranges::any_of(session.GetEpGraphAssignmentInfo(), [](const Ort::ConstEpAssignedSubgraph& part) {
        return !isCpuProvider(part.GetEpName());
    });
}

std::vector<std::string> loggedErrors(const LogRecorder& log) {
    std::vector<std::string> errors;
    for (const LogLine& line : log.lines())
        if (line.severity >= ORT_LOGGING_LEVEL_ERROR && !line.text.contains("graft_node_"))
            errors.push_back(line.text);
    return errors;
}

/// Whether it takes a model of one plain node. None if that does not even load.
std::optional<bool> takesProbe(const message::Model& model, const Ort::SessionOptions& options) {
    // The probe must not be written in the place of the model.
    Ort::SessionOptions forProbe = options.Clone();
    forProbe.SetOptimizedModelFilePath("");
    try {
        return hasNodeOffCpu(loadBytes(probeModel(), model, forProbe));
    } catch (const Ort::Exception&) {
        return std::nullopt;
    }
}

/// For a provider that took no node. Some only log that their device or library is missing, and some say nothing.
void requireStarted(const message::Model& model, const Ort::SessionOptions& options, const LogRecorder& log) {
    static const QRegularExpression aboutStart("backend|set ?up|initiali[sz]|library|device|driver",
                                               QRegularExpression::CaseInsensitiveOption);
    for (const std::string& error : loggedErrors(log))
        if (QString::fromStdString(error).contains(aboutStart))
            failToStartProvider(model.provider(), error);

    // Others may well take no float at all, or no node alone.
    static constexpr std::array<std::string_view, 4> takingAnyRelu{"OpenVINO", "CUDA", "TensorRT", "WebGPU"};
    static std::set<std::string> proven;
    const auto assignment = [](const message::Model::Setting& setting) {
        return setting.key() + "=" + setting.value();
    };
    const std::string settings = joined(model.provider_options(), ", ", assignment);
    if (!std::ranges::contains(takingAnyRelu, providerTitle(model.provider())) ||
        proven.contains(model.provider() + settings))
        return;
    if (takesProbe(model, options) != true)
        failToStartProvider(
            model.provider(),
            formatted("It does not take even a model of one Relu, so it has no device to run on. Its options: {}.",
                      settings.empty() ? "none" : settings));
    proven.insert(model.provider() + settings);
}

Ort::Session loadOnProvider(const message::Model& model, Ort::SessionOptions& options, const LogRecorder& log) {
    try {
        if (!isCpuProvider(model.provider()))
            addProvider(options, model);
    } catch (const Ort::Exception& error) {
        // OpenVINO throws the same words whatever went wrong, and logs the cause.
        const std::vector<std::string> errors = loggedErrors(log);
        failToStartProvider(model.provider(), errors.empty() ? error.what() : errors.front());
    }
    try {
        return loadLowering(model, options);
    } catch (const Ort::Exception& error) {
        if (std::string_view(error.what()).contains("contains compiled nodes"))
            throw SetupFailure(formatted("{} compiles the model, so it has no optimized graph to look at. A comparison "
                                         "with the provider runs it optimized, and finds where it parts from the CPU.",
                                         providerTitle(model.provider())));
        if (!takesProbe(model, options).has_value())
            failToStartProvider(model.provider(), error.what());
        throw;
    }
}

} // namespace

Ort::Session loadSession(const message::Model& model, const SessionPurpose& purpose, message::Reply* reply) {
    if (isCpuProvider(model.provider()) && !purpose.explainsAssignment) {
        Ort::SessionOptions options = optionsFor(model, purpose);
        return loadLowering(model, options);
    }
    const LogRecorder log(logLevelFor(model, purpose));
    Ort::SessionOptions options = optionsFor(model, purpose);
    Ort::Session session = loadOnProvider(model, options, log);
    const bool usesProvider = hasNodeOffCpu(session);
    if (!usesProvider && !isCpuProvider(model.provider()))
        requireStarted(model, options, log);
    if (!reply)
        return session;
    if (!purpose.explainsAssignment)
        reply->set_used_provider(usesProvider);
    for (const LogLine& line : log.lines())
        if (purpose.explainsAssignment &&
            (line.text.contains("graft_node_") || (!usesProvider && line.severity >= ORT_LOGGING_LEVEL_ERROR)))
            reply->add_log(line.text);
    return session;
}

void describeAssignment(const message::Model& model, message::Reply& reply) {
    const Ort::Session session = loadSession(model, {.explainsAssignment = true}, &reply);
    for (const Ort::ConstEpAssignedSubgraph& assigned : session.GetEpGraphAssignmentInfo()) {
        message::AssignedPart& part = *reply.add_parts();
        part.set_provider(assigned.GetEpName());
        for (const Ort::ConstEpAssignedNode& each : assigned.GetNodes()) {
            message::AssignedPart::Node& node = *part.add_nodes();
            node.set_name(each.GetName());
            node.set_op_type(each.GetOperatorType());
        }
    }
}

} // namespace graft
