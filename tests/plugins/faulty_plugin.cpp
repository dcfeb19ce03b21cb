// A custom-op library that does what its file is named: tests copy it to crashes.so, hangs.so and so on.

#include <onnxruntime_c_api.h>

#include <chrono>
#include <cstdlib>
#include <dlfcn.h>
#include <string>
#include <thread>

namespace {

/// Of the domain of the stock library, with a shape function that crashes.
OrtStatus* addOp(const OrtApi* api, OrtSessionOptions* options) {
    static OrtCustomOp op{};
    op.version = ORT_API_VERSION;
    op.GetName = [](const OrtCustomOp*) { return "Shapeless"; };
    op.GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
    op.GetInputTypeCount = op.GetOutputTypeCount = [](const OrtCustomOp*) -> std::size_t { return 1; };
    op.GetInputType =
        op.GetOutputType = [](const OrtCustomOp*, std::size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; };
    op.GetInputCharacteristic =
        op.GetOutputCharacteristic = [](const OrtCustomOp*, std::size_t) { return INPUT_OUTPUT_REQUIRED; };
    op.GetInputMemoryType = [](const OrtCustomOp*, std::size_t) { return OrtMemTypeDefault; };
    op.InferOutputShapeFn = [](const OrtCustomOp*, OrtShapeInferContext*) -> OrtStatus* { std::abort(); };
    OrtCustomOpDomain* domain = nullptr;
    OrtStatus* status = api->CreateCustomOpDomain("test.ops", &domain);
    status = status ? status : api->CustomOpDomain_Add(domain, &op);
    return status ? status : api->AddCustomOpDomain(options, domain);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the runtime looks for this name
extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
    Dl_info own{};
    ::dladdr(reinterpret_cast<void*>(&RegisterCustomOps), &own);
    const std::string file = own.dli_fname;
    if (file.ends_with("/crashes.so"))
        std::abort();
    if (file.ends_with("/hangs.so"))
        std::this_thread::sleep_for(std::chrono::hours(1));
    if (file.ends_with("/refuses.so"))
        return base->GetApi(1)->CreateStatus(ORT_FAIL, "no licence");
    if (file.ends_with("/empty.so"))
        return nullptr;
    if (file.ends_with("/newer.so"))
        return addOp(base->GetApi(ORT_API_VERSION + 1), options);
    // As the C++ header does by default, it passes over the API that it is given.
    return addOp(OrtGetApiBase()->GetApi(ORT_API_VERSION), options);
}
