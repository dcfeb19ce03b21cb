#include "core/jobs/diff_job.h"

#include "core/base/json.h"

namespace graft {

QJsonObject DiffResult::toJson() const {
    QJsonArray changes;
    for (const Change& change : diff.changes) {
        QJsonObject object{{"change", json(Change::kindNames[std::to_underlying(change.kind)])},
                           {"of", json(Change::subjectNames[std::to_underlying(change.subject)])},
                           {"name", json(change.name)},
                           {"details", jsonList(change.details)}};
        if (!change.opType.empty())
            object["op_type"] = json(change.opType);
        if (!change.graph.empty())
            object["graph"] = json(change.graph);
        changes.append(object);
    }
    return {{"changes", changes},
            {"renamed_nodes", static_cast<qint64>(diff.renamedNodes)},
            {"renamed_values", static_cast<qint64>(diff.renamedValues)},
            {"unread_weights", static_cast<qint64>(diff.unreadWeights)}};
}

DiffResult runJob(const DiffRequest& request, const JobContext& context) {
    return {diffModels(request.before, request.after, context.startStage("Comparing"))};
}

} // namespace graft
