#include "app/cli/reports.h"
#include "app/cli/subcommands.h"
#include "core/check/analysis.h"
#include "core/check/target.h"
#include "core/check/verdicts.h"
#include "core/io/open.h"
#include "core/model/call_expansion.h"
#include "core/model/naming.h"
#include "core/model/text.h"

namespace graft::cli {
namespace {

QJsonObject problemJson(const Model& model, const Problem& problem) {
    QJsonObject entry{{"severity", problem.isError() ? "error" : "warning"},
                      {"node", problem.node ? json(subjectOf(model, problem)) : QString()},
                      {"message", json(problem.message)}};
    if (problem.value)
        entry["value"] = json(model.value(problem.value).name);
    if (const GraphId graph = graphOf(model, problem); graph != model.main())
        entry["graph"] = json(graphPath(model, graph));
    if (problem.fix.command)
        entry["fix"] = json(joinWords(problem.fix.command(model)));
    return entry;
}

QJsonObject verdictJson(const Verdict& verdict) {
    return {{"accepts", verdict.accepts ? QJsonValue(*verdict.accepts) : QJsonValue()},
            {"reason", json(verdict.reason)}};
}

Verdicts verdictsOf(const Model& model, const Shapes& shapes, std::optional<bool> wanted) {
    if (wanted.value_or(expandedNodeCount(model) <= mostNodesJudgedUnasked))
        return askVerdicts(model, shapes);
    Verdict unasked;
    if (!wanted) {
        const std::string refusal = expansionRefusal(model, model.nodes(model.main()));
        unasked.reason = refusal.empty() ? "The model is large, so that takes --verdicts." : refusal;
    }
    return {unasked, unasked};
}

} // namespace

ExitCode check(const Arguments& arguments) {
    const std::optional<Target> target =
        arguments.target.empty() ? std::nullopt : std::optional(readTarget(arguments.target));
    const Model model = openModel(arguments.model).model;
    const Inferred inferred(model, arguments.dims);
    Problems problems =
        findAllProblems(model, inferred.named, inferred.tried, inferred.requirements, target ? &*target : nullptr);
    const Verdicts verdicts = verdictsOf(model, inferred.named, arguments.verdicts);
    addRefusals(verdicts, problems);
    const auto errors = static_cast<std::size_t>(std::ranges::count_if(problems, &Problem::isError));
    if (arguments.json) {
        QJsonArray list;
        for (const Problem& problem : problems)
            list.append(problemJson(model, problem));
        printJson({{"problems", list},
                   {"verdicts", QJsonObject{{"checker", verdictJson(verdicts.checker)},
                                            {"runtime", verdictJson(verdicts.runtime)}}}});
        return errors > 0 ? Found : Fine;
    }
    for (const Problem& problem : problems)
        printLine(problemLine(model, problem) +
                  (problem.fix.command ? formatted(" [fix: {}]", joinWords(problem.fix.command(model))) : ""));
    for (const std::string& verdict : {verdicts.checkerText(), verdicts.runtimeText()})
        if (arguments.verdicts != false && !std::ranges::contains(problems, verdict, &Problem::message))
            printLine(verdict);
    printLine(problems.empty() ? "No problems."
                               : counted(errors, "error") + ", " + counted(problems.size() - errors, "warning") + ".");
    return errors > 0 ? Found : Fine;
}

} // namespace graft::cli
