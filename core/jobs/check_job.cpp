#include "core/jobs/check_job.h"

#include "core/base/text.h"
#include "core/check/analysis.h"
#include "core/check/target_rules.h"
#include "core/infer/requirements.h"
#include "core/model/call_expansion.h"
#include "core/model/naming.h"

namespace graft {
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

Verdicts verdictsOf(const Model& model, const Shapes& shapes, std::optional<bool> wanted,
                    const RuntimeFactory& runtimes, const Progress& progress) {
    if (wanted.value_or(expandedNodeCount(model) <= maxNodesJudgedUnasked))
        return askVerdicts(model, shapes, *runtimes(), progress);
    Verdict unasked;
    if (!wanted) {
        const std::string refusal = expansionRefusal(model, model.nodes(model.main()));
        unasked.reason = refusal.empty() ? "The model is large, so that takes --verdicts." : refusal;
    }
    return {unasked, unasked};
}

} // namespace

std::size_t CheckResult::errorCount() const {
    return static_cast<std::size_t>(std::ranges::count_if(problems, &Problem::isError));
}

QJsonObject CheckResult::toJson() const {
    QJsonArray list;
    for (const Problem& problem : problems)
        list.append(problemJson(model, problem));
    const QJsonObject judges{{"checker", verdictJson(verdicts.checker)}, {"runtime", verdictJson(verdicts.runtime)}};
    QJsonObject object{{"problems", list}, {"verdicts", judges}};
    if (!target)
        return object;
    const auto nameOf = [this](NodeId id) { return nodeReference(model, id); };
    object["target"] = QJsonObject{{"name", json(target->name)},
                                   {"version", json(target->version)},
                                   {"source", json(target->source)},
                                   {"refused_nodes", jsonList(refusedNodes | std::views::transform(nameOf))}};
    return object;
}

CheckResult runJob(const CheckRequest& request, const JobContext& context) {
    const Progress progress = context.startStage("Checking");
    const Model& model = request.model;
    const Progress silent{progress.stop};
    const Shapes named(model, {}, silent);
    const Shapes tried = request.dims.empty() ? named : Shapes(model, request.dims, silent);
    const Target* target = request.target ? &*request.target : nullptr;
    CheckResult result{model, findAllProblems(model, named, tried, findRequirements(model, named), target, silent),
                       verdictsOf(model, named, request.asksVerdicts, context.runtimes, progress)};
    addRefusals(result.verdicts, result.problems);
    if (!target)
        return result;
    result.target = *target;
    const TargetRules rules(model, named, *target);
    for (const GraphId graph : model.graphs())
        for (const NodeId id : model.nodes(graph))
            if (rules.refusalOf(id))
                result.refusedNodes.push_back(id);
    return result;
}

} // namespace graft
