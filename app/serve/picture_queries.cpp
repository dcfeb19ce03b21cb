// The requests for the model as the window shows it.

#include "app/serve/call.h"
#include "core/check/problems.h"
#include "ui/scene/picture_export.h"

#include <QRandomGenerator>

namespace graft::serve {
namespace {

EnteredBlock blockWithKey(const Query& query, const Shapes& shapes, const std::string& key) {
    const Lens lens(query.model(), shapes, query.model().main(), {}, query.progress);
    if (key.empty() || !lens.grouping().has(groupIdOf(key)))
        throw NotFound(formatted("The model has no block \"{}\". An edit may have dissolved it.", key));
    return {.key = key, .nodes = lens.grouping().nodesIn(groupIdOf(key))};
}

} // namespace

QJsonObject answerBlocks(const Query& query) {
    const Lens lens(query.model(), query.shapes(), query.model().main(), {}, query.progress);
    const Grouping& grouping = lens.grouping();
    QJsonArray blocks;
    for (const GroupId id : grouping.inOrder()) {
        const Group& group = grouping.group(id);
        const std::string name(group.idiom ? lookOf(group.idiom->kind).title : group.name);
        blocks.append(
            QJsonObject{{"key", json(group.key)}, {"name", json(name)}, {"nodes", idsJson(grouping.nodesIn(id))}});
    }
    return {{"blocks", blocks}};
}

QJsonObject answerPicture(const Query& query) {
    const Fields& fields = query.fields;
    const Model& model = query.model();
    const Shapes shapes = query.shapes();
    ViewChoices choices;
    if (fields.flag("expand"))
        choices.allFolded = false;
    if (fields.has("block"))
        choices.block = blockWithKey(query, shapes, fields.text("block"));
    const GraphId graph = fields.has("graph") ? fields.graph("graph", model) : model.main();
    const Scene scene(model, shapes, graph, choices, query.stage("Drawing"));
    const Marks marks = Marks::ofProblems(model, findProblems(model, shapes), scene.lens());
    const Theme& theme = fields.flag("dark") ? Theme::dark() : Theme::light();
    // A notebook puts many pictures into one page.
    const std::string prefix =
        fields.has("is_inline") ? formatted("g{:x}", QRandomGenerator::global()->generate()) : "";
    exportPicture({scene, shapes, marks, theme}, fields.path("path"), {}, prefix);
    return {};
}

} // namespace graft::serve
