#include "core/jobs/sized_shapes.h"

#include "core/base/json.h"
#include "core/check/analysis.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

QJsonValue shapeJson(const onnx::TypeProto* type) {
    const onnx::TensorShapeProto* shape = shapeOf(type);
    if (!shape)
        return QJsonValue::Null;
    QJsonArray dims;
    for (const onnx::TensorShapeProto::Dimension& dim : shape->dim()) {
        if (dim.has_dim_value() && dim.dim_value() >= 0)
            dims.append(static_cast<qint64>(dim.dim_value()));
        else
            dims.append(dim.dim_param().empty() || isOpaque(dim.dim_param()) ? QJsonValue() : json(dim.dim_param()));
    }
    return dims;
}

} // namespace

QJsonObject valueJson(const std::string& name, const onnx::TypeProto* type) {
    const std::string kind = typeName(type);
    return {{"name", json(name)}, {"type", kind == "?" ? QJsonValue() : json(kind)}, {"shape", shapeJson(type)}};
}

QJsonArray SizedShapes::requirementsJson(const Model& model) const {
    QJsonArray list;
    for (const Requirement& requirement : requirements)
        list.append(QJsonObject{{"text", json(requirement.text)},
                                {"assumed", requirement.assumed},
                                {"node", json(nodeReference(model, requirement.node))}});
    return list;
}

SizedShapes SizedShapes::infer(const Model& model, const DimValues& dims, const Progress& progress) {
    const Shapes named(model, {}, progress);
    SizedShapes sized{named, findRequirements(model, named)};
    if (dims.empty())
        return sized;
    sized.shapes = Shapes(model, dims, progress);
    sized.brokenRequirements = checkRequirements(model, named, sized.requirements, dims);
    return sized;
}

} // namespace graft
