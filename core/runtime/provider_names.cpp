#include "core/runtime/provider_names.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace graft {

std::string providerTitle(std::string_view name) {
    static constexpr std::array<std::string_view, 13> titles{"CPU",    "CUDA",   "TensorRT",     "OpenVINO", "QNN",
                                                             "WebGPU", "CoreML", "XNNPACK",      "ROCm",     "MIGraphX",
                                                             "DML",    "DNNL",   "NvTensorRTRTX"};
    name = trimmed(name);
    if (lowerCase(name).ends_with(lowerCase(providerEnding)))
        name.remove_suffix(providerEnding.size());
    std::string spelling = lowerCase(name);
    std::erase_if(spelling, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
    if (spelling.empty())
        return "CPU";
    if (spelling == "trt")
        return "TensorRT";
    if (spelling == "directml")
        return "DML";
    const auto* known = std::ranges::find(titles, spelling, lowerCase);
    return std::string(known == titles.end() ? name : *known);
}

bool isSameProvider(std::string_view first, std::string_view second) {
    return lowerCase(providerTitle(first)) == lowerCase(providerTitle(second));
}

bool isCpuProvider(std::string_view name) {
    return name.empty() || providerTitle(name) == "CPU";
}

bool compilesGraphs(std::string_view name) {
    static constexpr std::array<std::string_view, 9> withKernels{"cpu", "cuda", "webgpu", "xnnpack", "rocm",
                                                                 "dml", "js",   "acl",    "azure"};
    return !std::ranges::contains(withKernels, lowerCase(providerTitle(name)));
}

} // namespace graft
