#include "app/worker/runtime_library.h"

#include "core/base/platform/shared_library.h"
#include "core/ops/newer_ops.h"
#include "core/runtime/runtime.h"

#include <onnx/onnx_pb.h>

#include <mutex>

namespace graft {
namespace {

static_assert(ORT_API_VERSION == 24, "builtInRuntimeVersion names this release.");

const OrtApiBase* openedBase = nullptr;

struct RecordedLog {
    std::mutex mutex;
    std::optional<std::vector<LogLine>> lines;
};

RecordedLog& recordedLog() {
    static RecordedLog log;
    return log;
}

void recordLine(void*, OrtLoggingLevel severity, const char*, const char*, const char*, const char* text) {
    RecordedLog& log = recordedLog();
    const std::scoped_lock lock(log.mutex);
    if (log.lines)
        log.lines->push_back({severity, text});
}

bool loadsVersions(int irVersion, int opset) {
    const std::string bytes = probeModel(irVersion, opset);
    Ort::SessionOptions options;
    options.DisablePerSessionThreads();
    try {
        const Ort::Session session(environment(), bytes.data(), bytes.size(), options);
        return true;
    } catch (const Ort::Exception&) {
        return false;
    }
}

} // namespace

void openRuntime(const std::filesystem::path& library) {
    const auto opened = library.empty() ? SharedLibrary::linked() : SharedLibrary::open(library);
    if (!opened)
        throw SetupFailure(formatted("Cannot load the runtime {}: {}.", library.string(), opened.error()));
    const auto entry = opened->find<decltype(OrtGetApiBase)>("OrtGetApiBase");
    if (!entry)
        throw SetupFailure(
            formatted("{} is no library of ONNX Runtime: it exports no function OrtGetApiBase.", library.string()));
    const OrtApiBase& base = *entry();
    // An older table is shorter, and a call past its end gives wrong results and no error.
    const OrtApi* api = base.GetApi(ORT_API_VERSION);
    if (!api)
        throw SetupFailure(formatted("{} is ONNX Runtime {}, which is too old: Graft needs 1.{} or later.",
                                     library.string(), base.GetVersionString(), ORT_API_VERSION));
    openedBase = &base;
    Ort::InitApi(api);
}

const OrtApiBase& runtimeBase() {
    // A runtime that is being loaded may ask through the entry point that stands in for its own.
    static const OrtApiBase& linked = *SharedLibrary::linked().find<decltype(OrtGetApiBase)>("OrtGetApiBase")();
    return openedBase ? *openedBase : linked;
}

std::string probeModel(int irVersion, int opset) {
    onnx::ModelProto model;
    model.set_ir_version(irVersion);
    model.add_opset_import()->set_version(opset);
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.set_name("probe");
    graph.add_input()->set_name("x");
    onnx::TypeProto::Tensor& type = *graph.mutable_input(0)->mutable_type()->mutable_tensor_type();
    type.set_elem_type(dtype::float32);
    type.mutable_shape()->add_dim()->set_dim_value(4);
    graph.add_output()->set_name("y");
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type("Relu");
    node.add_input("x");
    node.add_output("y");
    return model.SerializeAsString();
}

/// With one pool of threads for all sessions, as stepping makes a session for each node.
Ort::Env& environment() {
    static Ort::Env env = [] {
        Ort::ThreadingOptions threads;
        threads.SetGlobalInterOpNumThreads(1).SetGlobalSpinControl(0);
        Ort::Env created(threads, recordLine, nullptr, ORT_LOGGING_LEVEL_FATAL, "graft");
        created.DisableTelemetryEvents();
        return created;
    }();
    return env;
}

/// The runtime has no call that tells them, so ever newer models are tried.
const RuntimeLimits& runtimeLimits() {
    static const RuntimeLimits limits = [] {
        constexpr int irVersionOfEveryRuntime = 13;
        constexpr int highestTried = 99;
        environment();
        RuntimeLimits found{irVersionOfEveryRuntime, opsetOfEveryRuntime,
                            formatted("ONNX Runtime {}", runtimeBase().GetVersionString())};
        while (found.irVersion < highestTried && loadsVersions(found.irVersion + 1, opsetOfEveryRuntime))
            ++found.irVersion;
        while (found.opset < highestTried && loadsVersions(irVersionOfEveryRuntime, found.opset + 1))
            ++found.opset;
        return found;
    }();
    return limits;
}

LogRecorder::LogRecorder(OrtLoggingLevel level) {
    environment().UpdateEnvWithCustomLogLevel(level);
    const std::scoped_lock lock(recordedLog().mutex);
    recordedLog().lines.emplace();
}

LogRecorder::~LogRecorder() {
    const Ort::Status ignored(Ort::GetApi().UpdateEnvWithCustomLogLevel(environment(), ORT_LOGGING_LEVEL_FATAL));
    const std::scoped_lock lock(recordedLog().mutex);
    recordedLog().lines.reset();
}

std::vector<LogLine> LogRecorder::lines() const {
    const std::scoped_lock lock(recordedLog().mutex);
    return recordedLog().lines.value_or(std::vector<LogLine>());
}

} // namespace graft
