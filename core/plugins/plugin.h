#pragma once

#include "core/runtime/runtime.h"

namespace graft {

/// A custom-op library, as far as Graft knows it. Only a Runtime ever loads the file.
struct Plugin {
    std::filesystem::path path;
    std::vector<CustomOp> customOps;
    std::vector<OpDef> ops;
};

/// Has a fresh Runtime load the library. Throws if that fails, crashes or hangs, or if the library has no op.
Plugin readPlugin(const std::filesystem::path& path, const RuntimeFactory& runtimes, const Progress& progress = {});

} // namespace graft
