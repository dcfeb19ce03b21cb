#pragma once

#include "core/compare/diff.h"
#include "core/jobs/job_context.h"

#include <QJsonObject>

namespace graft {

/// Asks for the nodes, attributes and weights that differ between two models. It runs neither.
struct DiffRequest {
    Model before;
    Model after;
};

struct DiffResult {
    ModelDiff diff;

    QJsonObject toJson() const;
};

DiffResult runJob(const DiffRequest& request, const JobContext& context);

} // namespace graft
