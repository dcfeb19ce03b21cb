#include "core/run/worker/runtime.h"

#include "core/model/error.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>
#include <onnxruntime/core/session/onnxruntime_session_options_config_keys.h>

namespace graft {
namespace {

// The runtime has no FLOAT8E8M0. After it, the runtime reports types by its own numbers but takes them by ONNX's.
constexpr int lastSharedType = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1;

ONNXTensorElementDataType toRuntimeType(int type) {
    if (type == lastSharedType + 1)
        fail("ONNX Runtime has no type {}.", elementType(type).name);
    return static_cast<ONNXTensorElementDataType>(type);
}

int fromRuntimeType(int type) {
    return type > lastSharedType ? type + 1 : type;
}

Ort::Value toValue(const Tensor& tensor) {
    if (tensor.type == dtype::string) {
        Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), tensor.dims.data(),
                                                    tensor.dims.size(), ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
        for (std::size_t i = 0; i < tensor.strings.size(); ++i)
            tensor.strings[i].copy(value.GetResizedStringTensorElementBuffer(i, tensor.strings[i].size()),
                                   tensor.strings[i].size());
        return value;
    }
    static const Ort::MemoryInfo cpu = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    // The runtime only reads its inputs.
    return Ort::Value::CreateTensor(cpu, const_cast<char*>(tensor.bytes.view().data()), tensor.bytes.view().size(),
                                    tensor.dims.data(), tensor.dims.size(), toRuntimeType(tensor.type));
}

Ort::Value toValue(const Datum& datum) {
    if (datum.kind == Datum::Kind::Tensor)
        return toValue(datum.tensor);
    std::vector<Ort::Value> items;
    items.reserve(datum.items.size());
    for (const Datum& item : datum.items)
        items.push_back(toValue(item));
    return datum.kind == Datum::Kind::Map ? Ort::Value::CreateMap(items.at(0), items.at(1))
                                          : Ort::Value::CreateSequence(items);
}

Datum toDatum(Ort::Value value) {
    if (!value || !value.HasValue())
        return {.kind = Datum::Kind::EmptyOptional};
    if (!value.IsTensor()) {
        ONNXType type = ONNX_TYPE_UNKNOWN;
        Ort::ThrowOnError(Ort::GetApi().GetValueType(value, &type));
        Datum datum{.kind = type == ONNX_TYPE_MAP ? Datum::Kind::Map : Datum::Kind::Sequence};
        for (int i = 0; std::cmp_less(i, value.GetCount()); ++i)
            datum.items.push_back(toDatum(value.GetValue(i, Ort::AllocatorWithDefaultOptions())));
        return datum;
    }
    const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
    Tensor tensor{fromRuntimeType(info.GetElementType()), info.GetShape()};
    if (tensor.type == dtype::string) {
        for (std::size_t i = 0; i < tensor.count(); ++i)
            tensor.strings.push_back(value.GetStringTensorElement(i));
    } else if (tensor.count() > 0) {
        const std::string_view view(static_cast<const char*>(value.GetTensorRawData()),
                                    byteCount(tensor.type, tensor.dims).value_or(0));
        tensor.bytes = Bytes(std::make_shared<Ort::Value>(std::move(value)), view);
    }
    return {.tensor = std::move(tensor)};
}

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

Ort::SessionOptions optionsFor(const RunRequest& request) {
    constexpr std::array levels{ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED, ORT_ENABLE_ALL};
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(levels.at(std::to_underlying(request.options.optimisation)));
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
    if (request.staysLoaded || request.options.threads > 0)
        options.SetIntraOpNumThreads(request.options.threads)
            .AddConfigEntry(kOrtSessionOptionsConfigForceSpinningStop, "1");
    else
        options.DisablePerSessionThreads();
    if (!request.staysLoaded)
        options.DisableCpuMemArena();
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

} // namespace

std::vector<Datum> runInRuntime(const RunRequest& request) {
    // An output may be a weight that the session has mapped, so each result keeps the session alive.
    const std::shared_ptr<Ort::Session> session = sessionFor(request);
    if (request.task == RunRequest::Task::Load)
        return {};

    std::vector<const char*> inputNames;
    std::vector<Ort::Value> inputs;
    for (const auto& [name, datum] : request.feeds) {
        // The runtime crashes on an empty optional, and takes an omitted input for one.
        if (datum.kind == Datum::Kind::EmptyOptional)
            continue;
        inputNames.push_back(name.c_str());
        inputs.push_back(toValue(datum));
    }
    std::vector<const char*> outputNames;
    outputNames.reserve(request.fetch.size());
    for (const std::string& name : request.fetch)
        outputNames.push_back(name.c_str());

    std::vector<Datum> values;
    for (Ort::Value& output :
         session->Run({}, inputNames.data(), inputs.data(), inputs.size(), outputNames.data(), outputNames.size())) {
        Bytes& bytes = values.emplace_back(toDatum(std::move(output))).tensor.bytes;
        bytes = Bytes(std::make_shared<std::pair<std::shared_ptr<Ort::Session>, Bytes>>(session, bytes), bytes.view());
    }
    return values;
}

} // namespace graft
