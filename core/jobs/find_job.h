#pragma once

#include "core/jobs/job_context.h"
#include "core/model/model.h"

#include <QJsonObject>

namespace graft {

/// Asks for all places where nodes are wired as in an example.
struct FindRequest {
    Model model;
    /// They lie in one graph, and hang together.
    std::vector<NodeId> example;
};

struct FindResult {
    Model model;
    /// The example comes first. Each has its nodes in the order of the example's.
    std::vector<std::vector<NodeId>> matches;

    QJsonObject toJson() const;
};

FindResult runJob(const FindRequest& request, const JobContext& context);

} // namespace graft
