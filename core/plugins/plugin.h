#pragma once

#include "core/base/progress.h"
#include "core/ops/catalogue.h"

#include <filesystem>

namespace graft {

/// One OrtCustomOp, as its callbacks describe it. An op that takes several types has one for each.
struct CustomOp {
    struct Parameter {
        /// Undefined takes any.
        int type = 0;
        OpParameter::Arity arity = OpParameter::Arity::Required;
        int fewest = 1;
        bool isHomogeneous = false;

        /// "float32", "optional any", "int64…".
        std::string text() const;
    };

    std::string domain;
    std::string name;
    int sinceVersion = 1;
    /// Of ONNX Runtime's API, when the library was built.
    int apiVersion = 0;
    std::string provider;
    /// Its kernel returns a status, and does not throw.
    bool isV2 = false;
    bool infersShapes = false;
    std::vector<Parameter> inputs;
    std::vector<Parameter> outputs;

    /// "(float32, int64) → float32".
    std::string signature() const;
};

/// A custom-op library. Only the worker ever loads it.
struct Plugin {
    std::filesystem::path path;
    std::vector<CustomOp> customOps;
    std::vector<OpDef> ops;
};

/// Has a worker of its own load the library. Throws if that fails, crashes or hangs, or if it gives no op.
Plugin readPlugin(const std::filesystem::path& path, const Progress& progress = {});

// The plugins of this process, whose ops Graft knows and its workers run. For the main thread.

/// In place of an earlier reading of that file. Throws, and changes nothing, if another plugin has one of its ops.
void usePlugin(Plugin plugin);
void dropPlugin(const std::filesystem::path& path);
const std::vector<Plugin>& usedPlugins();

/// The execution providers of the runtime that the worker is linked to.
std::vector<std::string> executionProviders(const Progress& progress = {});

} // namespace graft
