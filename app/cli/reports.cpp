#include "app/cli/reports.h"

#include "app/cli/terminal.h"
#include "core/check/analysis.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"

#include <onnx/onnx_pb.h>

namespace graft::cli {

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

void warnOfBrokenRequirements(const Model& model, const SizedShapes& sized) {
    for (const Problem& problem : sized.brokenRequirements)
        printMessage(problemLine(model, problem));
}

} // namespace graft::cli
