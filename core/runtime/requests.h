#pragma once

#include "core/model/tensor.h"
#include "core/runtime/runtime_options.h"

#include <filesystem>

namespace graft {

// What a Runtime is given, and what it answers.

/// A model in the form that a runtime loads, with the settings to load it under.
struct RunnableModel {
    /// A serialized ModelProto. Its external data is named relative to the root folder.
    std::string bytes;
    RuntimeOptions options;
    /// Prepacking copies each weight to make kernels faster, which does not pay for a model that runs briefly.
    bool prepacks = true;
    /// If there are any, these custom-op libraries are loaded in place of the user's plugins.
    std::vector<std::filesystem::path> libraries;
    /// If its versions are newer than the runtime's, it is said in those. Off where the file itself is being judged.
    bool mayBeLowered = true;

    bool operator==(const RunnableModel&) const = default;
};

/// The data for one run, and the values that are wanted of it. Both go by their names in the model.
struct RunCall {
    std::vector<std::pair<std::string, Datum>> feeds;
    std::vector<std::string> fetch;

    // A cache that one run hands to the next need not leave the runtime. These two work only with Runtime::run().
    // Each pair is the name of a value in the model, and a key of the caller's choosing.

    /// Outputs that stay in the runtime, until their key is used again or their model is unloaded.
    std::vector<std::pair<std::string, std::string>> hold;
    /// Inputs that take what an earlier run left there, of this model or another.
    std::vector<std::pair<std::string, std::string>> heldFeeds;
};

struct RuntimeRequest {
    RunnableModel model;
    RunCall call;
};

/// How often a model is run to time it.
struct Repeats {
    int warmUp = 0;
    int minRuns = 1;
    /// Beyond the minimum, runs go on until there are this many or the seconds are used up.
    int maxRuns = 1;
    double seconds = 0;
};

/// What Runtime::time() measured.
struct TimedRuns {
    double loadMs = 0;
    std::vector<double> runsMs;
    /// The time that its threads together spent waiting for a core during those runs, as a share of their time.
    double waiting = 0;
    /// Of the runtime's process so far.
    std::uint64_t peakBytes = 0;
    /// The JSON of the runtime's profiler, if that was on.
    std::string events;
    std::string runtimeVersion;
};

/// What a build of the runtime is and has.
struct RuntimeFacts {
    std::string version;
    /// By their titles, such as "CPU".
    std::vector<std::string> providers;
    /// A sentence for each plugin provider that is installed but cannot be used.
    std::vector<std::string> pluginFailures;
};

/// How the runtime has shared out the nodes of a model, after its basic optimizations.
struct ProviderAssignment {
    /// What a provider compiles as one, or else a single node.
    struct Part {
        std::string provider;
        /// The name and the op of each node.
        std::vector<std::pair<std::string, std::string>> nodes;
    };

    std::vector<Part> parts;
    /// The lines of the runtime's log that name a node.
    std::vector<std::string> log;
};

} // namespace graft
