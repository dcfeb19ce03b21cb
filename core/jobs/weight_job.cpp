#include "core/jobs/weight_job.h"

#include "core/io/datum_files.h"
#include "core/jobs/sized_shapes.h"
#include "core/model/tensor_proto.h"
#include "core/surgery/constants.h"

namespace graft {

QJsonObject WeightResult::toJson() const {
    return valueJson(name, &type);
}

WeightResult runJob(const WeightRequest& request, const JobContext& context) {
    const Progress progress = context.startStage("Writing");
    const std::string& name = request.model.value(request.weight).name;
    const Tensor tensor = loadConstant(request.model, request.weight);
    writeTensorFile(request.output, tensor, name, progress);
    return {name, typeWithShapeOf(Datum{.tensor = tensor})};
}

} // namespace graft
