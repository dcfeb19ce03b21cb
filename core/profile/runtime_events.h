#pragma once

#include <string>
#include <vector>

namespace graft {

/// One call of a kernel, in milliseconds from the start of its run.
struct KernelCall {
    std::size_t kernel = 0;
    double start = 0;
    double duration = 0;
    /// Less that of the calls inside it, as of a Loop's body.
    double own = 0;
    int depth = 0;
};

/// What ONNX Runtime's profiler recorded.
struct RuntimeEvents {
    struct Kernel {
        std::string name;
        std::string opType;
        std::string provider;
    };
    struct Run {
        double duration = 0;
        /// By their start.
        std::vector<KernelCall> calls;
        /// Which process made it, counted from 0.
        std::size_t round = 0;
        /// How many times as long as usual the machine took for a fixed job in that round.
        double slowness = 1;
    };

    std::vector<Kernel> kernels;
    /// Never empty.
    std::vector<Run> runs;
    double loadMs = 0;

    /// Adds the runs of another process on the same model, as the next round.
    void addRound(RuntimeEvents other);
};

/// From the profiler's JSON. Throws a sentence on why it is none, or holds no whole run.
RuntimeEvents readRuntimeEvents(const std::string& json);

} // namespace graft
