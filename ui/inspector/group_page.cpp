#include "core/base/text.h"
#include "ui/commands/command_dialog.h"
#include "ui/commands/suggestions.h"
#include "ui/inspector/page.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/entering.h"

namespace graft {

void describeGroup(Page& page, GroupId id) {
    constexpr std::size_t maxValues = 12;
    Workspace& workspace = page.workspace();
    const Lens& lens = workspace.scene()->lens();
    const Group& group = lens.grouping().group(id);
    QString title = "Group";
    if (group.repeats > 0)
        title = QString("%1 blocks").arg(group.repeats);
    else if (group.idiom)
        title = toDisplayText(lookOf(group.idiom->kind).title);
    page.addTitle(title, toDisplayText(counted(group.nodeCount, "node")));
    if (group.userGroup) {
        page.addWide(new Field("Group name", toDisplayText(group.name), [&workspace](const std::string& name) {
            if (!trimmed(name).empty())
                arranging::renameGroup(workspace, name);
            return !trimmed(name).empty();
        }));
    } else {
        page.addWide(plainLabel(toDisplayText(group.key).replace("/", "/\u200b")));
    }
    if (group.repeats > 0)
        page.addWide(plainLabel("They have the same layers, with weights of the same shapes.", "dim"));
    if (group.idiom && !group.idiom->details.empty())
        page.addWide(plainLabel(toDisplayText(group.idiom->details)));
    page.addWide(linkButton("Show it alone", [&workspace, id] { entering::enterBlock(workspace, id); }));
    const bool isFolded = lens.isFolded(id);
    page.addWide(linkButton(isFolded ? "Unfold it" : "Fold it",
                            [&workspace, id, isFolded] { arranging::setFolded(workspace, id, !isFolded); }));
    for (const Command& command : commandTable()) {
        if (group.idiom && command.suitsIdiom && command.suitsIdiom(group.idiom->kind))
            page.addWide(linkButton(titleOf(command) + "…", [&workspace, &command, &page] {
                askAndPerform(workspace, command, page.window());
            }));
    }
    page.addProblems([&workspace, id](const Problem& problem) {
        const Grouping* grouping = workspace.scene() ? &workspace.scene()->lens().grouping() : nullptr;
        return grouping && grouping->has(id) && grouping->common(grouping->groupOf(problem.node), id) == id;
    });
    addCosts(page, lens.grouping().nodesIn(id));
    const Box* box = workspace.scene()->box(BoxKey::of(id));
    if (!box)
        return;
    for (const bool inputs : {true, false}) {
        const std::vector<BoxPort>& ports = inputs ? box->inputs : box->outputs;
        if (ports.empty())
            continue;
        page.addSection(inputs ? "Inputs" : "Outputs");
        for (const BoxPort& port : ports | std::views::take(maxValues)) {
            page.addWide(new ElidedLabel(toDisplayText(workspace.model().value(port.value).name), Qt::ElideLeft));
            page.addValueFacts(port.value);
        }
    }
}

} // namespace graft
