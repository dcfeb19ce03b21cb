#pragma once

#include "core/check/problems.h"
#include "core/compare/diff.h"
#include "core/formula/formula.h"
#include "core/infer/requirements.h"
#include "core/jobs/sized_shapes.h"

#include <QJsonArray>
#include <QJsonObject>

namespace graft::cli {

// What several subcommands print alike.

using Rows = std::vector<std::pair<std::string, std::string>>;
void printTable(const Rows& rows, std::string_view indent);
/// Nothing if there are no rows.
void printSection(const std::string& title, const Rows& rows);
void printRequirements(const Model& model, std::span<const Requirement> requirements);
void printDiff(const ModelDiff& diff);
/// "error: NODE in GRAPH: MESSAGE".
std::string problemLine(const Model& model, const Problem& problem);

/// To standard error.
void warnOfBrokenRequirements(const Model& model, const SizedShapes& sized);

} // namespace graft::cli
