#pragma once

#include "core/check/problems.h"
#include "core/infer/requirements.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft {

/// A model's shapes at the sizes that the user chose, and what the model requires of its sizes.
struct SizedShapes {
    /// Sizes that `dims` leave out stay names.
    static SizedShapes infer(const Model& model, const DimValues& dims, const Progress& progress);

    Shapes shapes;
    std::vector<Requirement> requirements;
    /// The requirements that the chosen sizes break.
    Problems brokenRequirements;

    QJsonArray requirementsJson(const Model& model) const;
};

/// A value's name, element type and shape. Each size is a number, a formula, or null if it is unknown.
QJsonObject valueJson(const std::string& name, const onnx::TypeProto* type);

} // namespace graft
