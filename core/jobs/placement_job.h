#pragma once

#include "core/base/json.h"
#include "core/jobs/job_context.h"
#include "core/placement/placement.h"

namespace graft {

/// Asks which provider takes each node.
struct PlacementRequest {
    Model model;
    RuntimeOptions options;
};

struct PlacementResult {
    Placement placement;

    QJsonObject toJson() const;
};

PlacementResult runJob(const PlacementRequest& request, const JobContext& context);

} // namespace graft
