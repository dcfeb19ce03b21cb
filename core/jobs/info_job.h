#pragma once

#include "core/infer/costs.h"
#include "core/infer/summary.h"
#include "core/jobs/job_context.h"
#include "core/jobs/sized_shapes.h"

namespace graft {

/// Asks for a model's versions, inputs, outputs, ops, costs and requirements.
struct InfoRequest {
    Model model;
    /// Sizes to count with in place of names.
    DimValues dims;
    bool withNodeCosts = false;
    bool withGroupCosts = false;
};

struct InfoResult {
    using NamedCosts = std::vector<std::pair<std::string, Costs>>;

    Model model;
    /// An input that has a default counts as a weight, and is left out.
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    Summary summary;
    Costs costs;
    SizedShapes sized;
    /// Of the main graph, if they were asked for.
    std::optional<NamedCosts> nodeCosts;
    std::optional<NamedCosts> groupCosts;
    /// A sentence for each data file that cannot be read.
    std::vector<std::string> missingWeights;

    QJsonObject toJson() const;
};

InfoResult runJob(const InfoRequest& request, const JobContext& context);

/// "ai.onnx" for the default domain.
std::string domainName(const std::string& domain);

} // namespace graft
