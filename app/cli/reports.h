#pragma once

#include "core/base/json.h"
#include "core/check/problems.h"
#include "core/compare/diff.h"
#include "core/formula/formula.h"
#include "core/infer/requirements.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft::cli {

// What several subcommands print alike.

/// A number, a text, or null.
QJsonValue formulaJson(const Formula& formula);
QJsonObject valueJson(const std::string& name, const onnx::TypeProto* type);
QJsonArray requirementsJson(const Model& model, std::span<const Requirement> requirements);

using Rows = std::vector<std::pair<std::string, std::string>>;
void printTable(const Rows& rows, std::string_view indent);
/// Nothing if there are no rows.
void printSection(const std::string& title, const Rows& rows);
void printRequirements(const Model& model, std::span<const Requirement> requirements);
void printDiff(const ModelDiff& diff);
/// "error: NODE in GRAPH: MESSAGE".
std::string problemLine(const Model& model, const Problem& problem);

/// A model's shapes, with names and with the sizes of `--dim`.
struct Inferred {
    Inferred(const Model& model, const std::vector<std::string>& dims);
    /// To standard error.
    void warnOfBrokenRequirements(const Model& model) const;

    Shapes named;
    Shapes tried;
    std::vector<Requirement> requirements;
};

} // namespace graft::cli
