#include "core/jobs/find_job.h"

#include "core/base/json.h"
#include "core/model/naming.h"
#include "core/rewrite/patterns.h"

namespace graft {

QJsonObject FindResult::toJson() const {
    QJsonArray list;
    for (const std::vector<NodeId>& match : matches) {
        QJsonArray nodes;
        for (const NodeId id : match)
            nodes.append(json(nodeReference(model, id)));
        const GraphId graph = model.node(match.front()).graph;
        list.append(QJsonObject{{"graph", json(graphPath(model, graph))}, {"nodes", nodes}});
    }
    return {{"matches", list}};
}

FindResult runJob(const FindRequest& request, const JobContext& context) {
    const Pattern pattern(request.model, request.example);
    FindResult result{request.model};
    for (const Match& match : pattern.findAll(context.startStage("Searching"))) {
        std::vector<NodeId>& nodes = result.matches.emplace_back();
        for (const NodeId id : pattern.example().nodes)
            nodes.push_back(match.nodes.at(id));
    }
    return result;
}

} // namespace graft
