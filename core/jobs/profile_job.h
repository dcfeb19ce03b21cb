#pragma once

#include "core/jobs/job_context.h"
#include "core/profile/baseline.h"
#include "core/profile/profiler.h"
#include "core/profile/slowdown.h"

#include <QJsonObject>

namespace graft {

/// Asks for a model's latency, and the time of each of its nodes. A path that is empty is not used.
struct ProfileRequest {
    Model model;
    ProfileOptions options;
    /// A file of ONNX Runtime's profiler, which is read in place of measuring.
    std::filesystem::path importedFile;
    /// The JSON of an earlier result, to set this one against.
    std::filesystem::path baselineFile;
    /// The share by which the model may be slower than that baseline.
    std::optional<double> maxSlowdown;
    // Files to write.
    std::filesystem::path traceFile;
    std::filesystem::path csvFile;
    std::filesystem::path optimisedModelFile;
};

struct ProfileResult {
    Profile profile;
    /// Null if there is none.
    Shared<Baseline> baseline;
    std::optional<SlowdownCheck> slowdown;

    QJsonObject toJson() const;
};

ProfileResult runJob(const ProfileRequest& request, const JobContext& context);

/// Asks only for the latency, at several sizes of one dimension.
struct SweepRequest {
    Model model;
    ProfileOptions options;
    /// As SizeSweep::parse() takes them.
    std::string sizes;
};

struct SweepResult {
    SizeSweep sweep;

    QJsonObject toJson() const;
};

SweepResult runJob(const SweepRequest& request, const JobContext& context);

} // namespace graft
