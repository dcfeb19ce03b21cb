#pragma once

#include "core/runtime/plugin_libraries.h"
#include "core/runtime/runtime.h"

namespace graft {

/// Makes Runtimes that each have a process of graft-worker. It starts with the first request, and again after it has
/// died. With no `plugins`, models get none.
RuntimeFactory workerRuntimes(PluginLibrarySource plugins = {});

} // namespace graft
