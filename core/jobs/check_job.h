#pragma once

#include "core/base/json.h"
#include "core/check/problems.h"
#include "core/check/target.h"
#include "core/infer/symbols.h"
#include "core/jobs/job_context.h"
#include "core/verify/verdicts.h"

namespace graft {

/// Asks for a model's problems.
struct CheckRequest {
    Model model;
    /// Sizes to try in place of names.
    DimValues dims;
    std::optional<Target> target;
    /// Whether to ask ONNX's checker and the runtime. None asks them unless the model is large.
    std::optional<bool> asksVerdicts;
};

struct CheckResult {
    Model model;
    Problems problems;
    Verdicts verdicts;
    std::optional<Target> target;
    /// All that the target would not take, where its problems name only the first of each fault.
    std::vector<NodeId> refusedNodes;

    std::size_t errorCount() const;
    QJsonObject toJson() const;
};

CheckResult runJob(const CheckRequest& request, const JobContext& context);

} // namespace graft
