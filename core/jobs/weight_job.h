#pragma once

#include "core/jobs/job_context.h"
#include "core/model/model.h"

#include <QJsonObject>

namespace graft {

/// Asks to write the data of a weight or a Constant node into a file.
struct WeightRequest {
    Model model;
    ValueId weight;
    /// Its extension chooses the format: .npy, .pb or .csv.
    std::filesystem::path output;
};

struct WeightResult {
    std::string name;
    /// The element type and the shape of what was written.
    onnx::TypeProto type;

    QJsonObject toJson() const;
};

WeightResult runJob(const WeightRequest& request, const JobContext& context);

} // namespace graft
