#include "tests/bench/bare_runtime.h"

#include "core/runtime/run_session.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>
#include <onnxruntime/core/session/onnxruntime_session_options_config_keys.h>

namespace graft::bench {

std::function<void()> bareRun(const std::filesystem::path& path, const Model& model, const ValueData& inputs) {
    static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
    Ort::SessionOptions options;
    options.AddConfigEntry(kOrtSessionOptionsConfigForceSpinningStop, "1");
    return [session = std::make_shared<Ort::Session>(environment, path.c_str(), options), model, inputs] {
        const Ort::MemoryInfo cpu = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
        Ort::IoBinding binding(*session);
        for (const auto& [id, datum] : inputs) {
            const Tensor& tensor = datum.tensor;
            binding.BindInput(model.value(id).name.c_str(),
                              Ort::Value::CreateTensor(cpu, const_cast<char*>(tensor.bytes.view().data()),
                                                       tensor.bytes.view().size(), tensor.dims.data(),
                                                       tensor.dims.size(),
                                                       static_cast<ONNXTensorElementDataType>(tensor.type)));
        }
        for (const ValueId id : modelOutputs(model))
            binding.BindOutput(model.value(id).name.c_str(), cpu);
        session->Run({}, binding);
    };
}

} // namespace graft::bench
