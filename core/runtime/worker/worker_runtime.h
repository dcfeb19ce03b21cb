#pragma once

#include "core/runtime/plugin_libraries.h"
#include "core/runtime/runtime.h"

namespace graft {

/// Hears, on the thread of a Runtime, a sentence on a provider that was asked for and took no node.
using RuntimeWarning = std::function<void(const std::string&)>;

/// Makes Runtimes that each have a process of graft-worker. It starts with the first request, and again after it has
/// died. With no `plugins`, models get none.
RuntimeFactory workerRuntimes(PluginLibrarySource plugins = {}, RuntimeWarning warn = {});

} // namespace graft
