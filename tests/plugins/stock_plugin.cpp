// A custom-op library with ops in the old style and in the V2 style.

#include <onnxruntime_c_api.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace {

const OrtApi* api = nullptr;

void must(OrtStatus* status) {
    if (status)
        std::abort();
}

std::vector<std::int64_t> dimsOf(const OrtTensorTypeAndShapeInfo* info) {
    std::size_t rank = 0;
    must(api->GetDimensionsCount(info, &rank));
    std::vector<std::int64_t> dims(rank);
    must(api->GetDimensions(info, dims.data(), rank));
    return dims;
}

template <class T>
struct View {
    T* data = nullptr;
    std::vector<std::int64_t> dims;

    std::int64_t count() const { return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies()); }
};

template <class T>
View<T> inputOf(OrtKernelContext* context) {
    const OrtValue* value = nullptr;
    OrtTensorTypeAndShapeInfo* info = nullptr;
    void* data = nullptr;
    must(api->KernelContext_GetInput(context, 0, &value));
    must(api->GetTensorTypeAndShape(value, &info));
    must(api->GetTensorMutableData(const_cast<OrtValue*>(value), &data));
    View<T> view{static_cast<T*>(data), dimsOf(info)};
    api->ReleaseTensorTypeAndShapeInfo(info);
    return view;
}

template <class T>
T* outputOf(OrtKernelContext* context, const std::vector<std::int64_t>& dims) {
    OrtValue* value = nullptr;
    void* data = nullptr;
    must(api->KernelContext_GetOutput(context, 0, dims.data(), dims.size(), &value));
    must(api->GetTensorMutableData(value, &data));
    return static_cast<T*>(data);
}

template <ONNXTensorElementDataType type>
OrtCustomOp unary(std::uint32_t version) {
    OrtCustomOp op{};
    op.version = version;
    op.GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
    op.GetInputTypeCount = op.GetOutputTypeCount = [](const OrtCustomOp*) -> std::size_t { return 1; };
    op.GetInputType = op.GetOutputType = [](const OrtCustomOp*, std::size_t) { return type; };
    op.GetInputCharacteristic =
        op.GetOutputCharacteristic = [](const OrtCustomOp*, std::size_t) { return INPUT_OUTPUT_REQUIRED; };
    op.KernelDestroy = [](void* kernel) { delete static_cast<std::int64_t*>(kernel); };
    return op;
}

template <class T, ONNXTensorElementDataType type>
OrtCustomOp twice() {
    OrtCustomOp op = unary<type>(8);
    op.GetName = [](const OrtCustomOp*) { return "Twice"; };
    op.CreateKernel = [](const OrtCustomOp*, const OrtApi*, const OrtKernelInfo*) -> void* { return new std::int64_t; };
    op.KernelCompute = [](void*, OrtKernelContext* context) {
        const View<T> input = inputOf<T>(context);
        T* output = outputOf<T>(context, input.dims);
        for (std::int64_t i = 0; i < input.count(); ++i)
            output[i] = 2 * input.data[i];
    };
    // What lies past the end of so old a structure is not its own, and must not be read.
    op.GetStartVersion = [](const OrtCustomOp*) -> int { std::abort(); };
    return op;
}

OrtStatus* repeatedShape(const OrtCustomOp*, OrtShapeInferContext* context) {
    OrtTensorTypeAndShapeInfo* input = nullptr;
    const OrtOpAttr* attribute = nullptr;
    std::int64_t times = 0;
    std::size_t size = 0;
    must(api->ShapeInferContext_GetInputTypeShape(context, 0, &input));
    if (OrtStatus* absent = api->ShapeInferContext_GetAttribute(context, "times", &attribute))
        return absent;
    must(api->ReadOpAttr(attribute, ORT_OP_ATTR_INT, &times, sizeof times, &size));
    std::vector<std::int64_t> dims = dimsOf(input);
    std::vector<const char*> names(dims.size());
    must(api->GetSymbolicDimensions(input, names.data(), names.size()));
    dims.push_back(times);
    names.push_back("");
    OrtTensorTypeAndShapeInfo* output = nullptr;
    must(api->CreateTensorTypeAndShapeInfo(&output));
    must(api->SetTensorElementType(output, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT));
    must(api->SetDimensions(output, dims.data(), dims.size()));
    must(api->SetSymbolicDimensions(output, names.data(), names.size()));
    OrtStatus* status = api->ShapeInferContext_SetOutputTypeShape(context, 0, output);
    api->ReleaseTensorTypeAndShapeInfo(output);
    return status;
}

/// Repeats each element along a new last axis. It refuses a negative element, and crashes on 13.
OrtCustomOp repeat() {
    OrtCustomOp op = unary<ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT>(ORT_API_VERSION);
    op.GetName = [](const OrtCustomOp*) { return "Repeat"; };
    op.GetInputMemoryType = [](const OrtCustomOp*, std::size_t) { return OrtMemTypeDefault; };
    op.InferOutputShapeFn = repeatedShape;
    op.CreateKernelV2 = [](const OrtCustomOp*, const OrtApi*, const OrtKernelInfo* info, void** kernel) {
        std::int64_t times = 0;
        OrtStatus* status = api->KernelInfoGetAttribute_int64(info, "times", &times);
        *kernel = status ? nullptr : new std::int64_t(times);
        return status;
    };
    op.KernelComputeV2 = [](void* kernel, OrtKernelContext* context) -> OrtStatus* {
        const std::int64_t times = *static_cast<std::int64_t*>(kernel);
        const View<float> input = inputOf<float>(context);
        std::vector<std::int64_t> dims = input.dims;
        dims.push_back(times);
        auto* output = outputOf<float>(context, dims);
        for (std::int64_t i = 0; i < input.count(); ++i) {
            if (input.data[i] == 13)
                std::abort();
            if (input.data[i] < 0)
                return api->CreateStatus(ORT_INVALID_ARGUMENT, "Repeat takes nothing negative");
            std::fill_n(output + i * times, times, input.data[i]);
        }
        return nullptr;
    };
    return op;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the runtime looks for this name
extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
    api = base->GetApi(ORT_API_VERSION);
    static const std::vector<OrtCustomOp> ops{twice<float, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT>(),
                                              twice<std::int32_t, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32>(), repeat()};
    OrtCustomOpDomain* domain = nullptr;
    must(api->CreateCustomOpDomain("test.ops", &domain));
    for (const OrtCustomOp& op : ops)
        must(api->CustomOpDomain_Add(domain, &op));
    return api->AddCustomOpDomain(options, domain);
}
