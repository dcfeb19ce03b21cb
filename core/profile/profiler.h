#pragma once

#include "core/profile/profile.h"
#include "core/samples/inputs.h"

namespace graft {

struct ProfileOptions {
    static constexpr int usualWarmUp = 3;
    static constexpr int maxRepeats = 1'000'000;

    InputSpec inputs;
    RuntimeOptions runtime;
    int warmUp = usualWarmUp;
    /// 0 is as many as fit into two seconds, from 10 to 1,000.
    int repeats = 0;
    bool measuresPeaks = false;
};

/// The setup that profileModel() would record, without running anything.
ProfileSetup setupOfProfile(const Model& model, const ProfileOptions& options);

/// In each of a few fresh runtimes, times the model with the runtime's profiler off and runs it some more with that on.
Profile profileModel(const Model& model, const ProfileOptions& options, const RuntimeFactory& runtimes,
                     const Progress& progress = {});

/// From a file of ONNX Runtime's profiler. `dims` are the sizes that it was made with, as far as they are known.
Profile importProfile(const Model& model, const std::filesystem::path& path, const DimValues& dims, Runtime& runtime,
                      const Progress& progress = {});

/// Latency against one size of the inputs.
struct SizeSweep {
    std::string dimension;
    std::vector<std::int64_t> sizes;
    /// For each size, once it has run.
    std::vector<Latency> latencies;

    /// From `batch=1,2,8`, or `batch=1..32` for each doubling. Throws for anything else.
    static SizeSweep parse(const Model& model, std::string_view text);
    void run(const Model& model, ProfileOptions options, const RuntimeFactory& runtimes, const Progress& progress = {});
    double perSecond(std::size_t index) const {
        return static_cast<double>(sizes[index]) * 1000 / latencies[index].median;
    }
};

} // namespace graft
