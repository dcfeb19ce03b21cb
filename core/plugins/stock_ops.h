#pragma once

#include "core/plugins/plugin.h"

#include <chrono>

namespace graft {

/// How long a library may take over what should be quick.
constexpr std::chrono::seconds pluginTimeLimit{10};

/// What the library's callbacks alone say of its ops. Their shapes come from the library's own functions, in a Runtime.
std::vector<OpDef> stockOps(const Plugin& plugin, const RuntimeFactory& runtimes);

} // namespace graft
