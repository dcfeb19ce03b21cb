#include "core/jobs/diff_json.h"

namespace graft {

QJsonObject diffJson(const ModelDiff& diff) {
    QJsonArray changes;
    for (const Change& change : diff.changes) {
        QJsonArray details;
        for (const std::string& detail : change.details)
            details.append(json(detail));
        QJsonObject object{{"change", json(Change::kindNames[std::to_underlying(change.kind)])},
                           {"of", json(Change::subjectNames[std::to_underlying(change.subject)])},
                           {"name", json(change.name)},
                           {"details", details}};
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

} // namespace graft
