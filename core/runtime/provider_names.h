#pragma once

#include <string>

namespace graft {

/// What the runtime puts after the name of each provider.
constexpr std::string_view providerEnding = "ExecutionProvider";

/// "CUDA" for "cuda" or "CUDAExecutionProvider", and "CPU" for nothing. An unknown name only loses its ending.
std::string providerTitle(std::string_view name);
bool isSameProvider(std::string_view first, std::string_view second);
bool isCpuProvider(std::string_view name);
/// Whether it compiles whole partitions, and does not run a kernel for each node.
bool compilesGraphs(std::string_view name);

} // namespace graft
