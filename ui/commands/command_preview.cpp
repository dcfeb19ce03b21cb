#include "ui/commands/command_preview.h"

#include "core/edit/edit_effects.h"
#include "core/model/naming.h"
#include "ui/look/display_text.h"

namespace graft {
namespace {

QString firstNewFault(const Model& model, const Shapes& before, const Shapes& after) {
    for (const GraphId graph : model.graphs()) {
        if (after.neverRuns(model, graph))
            continue;
        for (const NodeId id : model.nodes(graph))
            if (!after.fault(id).empty() && before.fault(id).empty())
                return toDisplayText(formatted("This leaves {} wrong. {}", describe(model, id), after.fault(id)));
    }
    return {};
}

QString previewNotes(const Editor::Prepared& prepared) {
    constexpr std::size_t maxNotes = 4;
    if (prepared.steps.empty())
        return "This changes nothing.";
    return toDisplayText(joined(prepared.report.notes | std::views::take(maxNotes), " "));
}

} // namespace

std::function<CommandPreview(const Progress&)> previewOf(const Editor& editor, const Words& words) {
    return [prepare = editor.preparation(scriptOf(words)), shapeWork = editor.shapeWork()](const Progress& progress) {
        const Editor::Prepared prepared = prepare(progress);
        const Shapes before = shapeWork.run(progress);
        Shapes after = before;
        after.update(prepared.model, prepared.changes, progress);
        CommandPreview preview{.notes = previewNotes(prepared), .fault = firstNewFault(prepared.model, before, after)};
        for (const std::string& line :
             effectsOfEdit({shapeWork.model, before}, {prepared.model, after}, prepared.changes))
            preview.effects.append(toDisplayText(line));
        return preview;
    };
}

} // namespace graft
