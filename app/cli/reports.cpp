#include "app/cli/reports.h"

#include "app/cli/terminal.h"
#include "core/check/analysis.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"

#include <onnx/onnx_pb.h>

namespace graft::cli {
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

QJsonValue formulaJson(const Formula& formula) {
    if (const std::optional<std::int64_t> number = formula.number())
        return static_cast<qint64>(*number);
    return formula.text().empty() ? QJsonValue() : json(formula.text());
}

QJsonObject valueJson(const std::string& name, const onnx::TypeProto* type) {
    const std::string kind = typeName(type);
    return {{"name", json(name)}, {"type", kind == "?" ? QJsonValue() : json(kind)}, {"shape", shapeJson(type)}};
}

QJsonArray requirementsJson(const Model& model, std::span<const Requirement> requirements) {
    QJsonArray list;
    for (const Requirement& requirement : requirements)
        list.append(QJsonObject{{"text", json(requirement.text)},
                                {"assumed", requirement.assumed},
                                {"node", json(nodeReference(model, requirement.node))}});
    return list;
}

void printTable(const Rows& rows, std::string_view indent) {
    constexpr std::size_t widestAligned = 60;
    std::size_t width = 0;
    for (const auto& [name, text] : rows)
        width = name.size() <= widestAligned ? std::max(width, name.size()) : width;
    for (const auto& [name, text] : rows)
        printLine(formatted("{}{:<{}}  {}", indent, name, width, text));
}

void printSection(const std::string& title, const Rows& rows) {
    if (rows.empty())
        return;
    printLine("");
    printLine(title);
    printTable(rows, "  ");
}

void printRequirements(const Model& model, std::span<const Requirement> requirements) {
    for (const bool assumed : {false, true}) {
        Rows rows;
        for (const Requirement& requirement : requirements)
            if (requirement.assumed == assumed)
                rows.emplace_back(requirement.text, describe(model, requirement.node));
        printSection(assumed ? "Assumed" : "Required", rows);
    }
}

void printDiff(const ModelDiff& diff) {
    constexpr std::string_view signOfKind = "+-~";
    for (const Change& change : diff.changes) {
        printLine(formatted("{} {}", signOfKind[std::to_underlying(change.kind)], change.title()));
        for (const std::string& detail : change.details)
            printLine("    " + detail);
    }
    printLine(diff.summary());
}

std::string problemLine(const Model& model, const Problem& problem) {
    const std::string subject = subjectOf(model, problem);
    const GraphId graph = graphOf(model, problem);
    return formatted("{}: {}{}{}{}", problem.isError() ? "error" : "warning", subject,
                     graph == model.main() ? "" : " in " + graphPath(model, graph), subject.empty() ? "" : ": ",
                     problem.message);
}

Inferred::Inferred(const Model& model, const std::vector<std::string>& dims)
    : named(model),
      tried(dims.empty() ? named : Shapes(model, parseDimValues(model, dims))),
      requirements(findRequirements(model, named)) {}

void Inferred::warnOfBrokenRequirements(const Model& model) const {
    if (tried.dims().empty())
        return;
    for (const Problem& problem : checkRequirements(model, named, requirements, tried.dims()))
        printMessage(problemLine(model, problem));
}

} // namespace graft::cli
