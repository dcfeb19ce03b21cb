#pragma once

#include "core/jobs/job_context.h"
#include "core/jobs/sized_shapes.h"

namespace graft {

/// Asks for the inferred type and shape of every value.
struct ShapesRequest {
    Model model;
    /// Sizes to try in place of names.
    DimValues dims;
};

struct ShapesResult {
    Model model;
    SizedShapes sized;

    /// The inputs of a graph, its weights, then the outputs of its nodes in file order.
    std::vector<ValueId> valuesOf(GraphId graph) const;
    QJsonObject toJson() const;
};

ShapesResult runJob(const ShapesRequest& request, const JobContext& context);

} // namespace graft
