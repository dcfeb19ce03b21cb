#pragma once

#include "core/profile/profile_setup.h"
#include "core/profile/runtime_events.h"
#include "core/profile/timing.h"
#include "core/runtime/runtime_options.h"

namespace graft {

/// What a node or a kernel does in one run. Each is none where a size that it rests on depends on the data.
struct Effort {
    std::optional<double> flops;
    /// Read and written.
    std::optional<double> bytes;
    /// The part of those that is not weights, or 0.
    double activationBytes = 0;

    void add(const Effort& other, double times = 1);
};

/// What the runtime ran for some of the user's nodes.
struct ProfiledKernel {
    /// Where it stands for one node: a part of the kernel's time.
    struct Part {
        /// The node, then the calls and the nodes with bodies around it.
        std::vector<NodeId> lineage;
        double share = 0;
        Effort effort;
    };

    std::string opType;
    /// An execution provider or an engine.
    std::string place;
    /// As the runtime has it.
    std::string name;
    /// The largest first. None for a kernel that is the runtime's own.
    std::vector<Part> parts;
    bool isInserted = false;
    /// Set if a provider compiled its nodes into one. From 0.
    std::optional<std::size_t> partition;
    /// Of all its calls in one run, less the kernels inside them.
    Timing time;
    double calls = 0;
    Effort effort;

    std::vector<NodeId> nodes() const;
};

/// Of one run, with all that is inside the node.
struct NodeProfile {
    Timing time;
    Effort effort;
    /// That of its kernels which has most of its time. None for a node that was optimised away, or never ran.
    std::optional<std::size_t> kernel;
};

/// The most that this machine does.
struct Peaks {
    double flopsPerSecond = 0;
    double bytesPerSecond = 0;
};

/// How the machine was doing while a profile was made.
struct MachineState {
    /// Its speed at a fixed job. 0 if that is not known.
    double flopsPerSecond = 0;
    /// The time that the runtime's threads together waited for a core, as a share of the time of the timed runs, and of
    /// the runs with the profiler on.
    double waiting = 0;
    double profiledWaiting = 0;
};

struct Profile {
    /// As it was profiled. The nodes below are its own.
    Model model;
    RuntimeOptions runtime;
    /// For a profile that was made elsewhere, whose latency was measured with the profiler on.
    std::filesystem::path importedFrom;
    ProfileSetup setup;
    MachineState machine;
    Latency latency;
    double loadMs = 0;
    /// 0 if it is unknown.
    std::uint64_t peakBytes = 0;

    std::vector<ProfiledKernel> kernels;
    Table<NodeId, NodeProfile> nodes;
    /// The profiled run whose length is nearest to the median latency.
    RuntimeEvents::Run timeline;
    /// Of all kernels, and of those with no node.
    double kernelMs = 0;
    double untiedMs = 0;
    /// The model as the runtime ran it, with its nodes named after the user's.
    std::optional<Model> optimised;
    std::optional<Peaks> peaks;

    /// "conv1 + relu1", or the runtime's name for a kernel of its own.
    std::string label(const ProfiledKernel& kernel) const;
};

} // namespace graft
