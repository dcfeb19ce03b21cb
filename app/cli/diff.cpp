#include "core/compare/diff.h"

#include "app/cli/reports.h"
#include "app/cli/subcommands.h"
#include "core/model/text.h"

namespace graft::cli {

ExitCode diff(const Arguments& arguments) {
    const ModelDiff found = diffModels(openVersion(arguments.model), openVersion(arguments.otherModel));
    QJsonArray changes;
    for (const Change& change : found.changes) {
        const auto kind = std::to_underlying(change.kind);
        if (!arguments.json) {
            printLine(formatted("{} {}", "+-~"[kind], change.title()));
            for (const std::string& detail : change.details)
                printLine("    " + detail);
            continue;
        }
        QJsonArray details;
        for (const std::string& detail : change.details)
            details.append(json(detail));
        QJsonObject object{{"change", json(Change::kindNames[kind])},
                           {"of", json(Change::subjectNames[std::to_underlying(change.subject)])},
                           {"name", json(change.name)},
                           {"details", details}};
        if (!change.opType.empty())
            object["op_type"] = json(change.opType);
        if (!change.graph.empty())
            object["graph"] = json(change.graph);
        changes.append(object);
    }
    if (arguments.json)
        printJson({{"changes", changes},
                   {"renamed_nodes", static_cast<qint64>(found.renamedNodes)},
                   {"renamed_values", static_cast<qint64>(found.renamedValues)},
                   {"unread_weights", static_cast<qint64>(found.unreadWeights)}});
    else
        printLine(found.summary());
    return found.changes.empty() ? Fine : Found;
}

} // namespace graft::cli
