#include "ui/workspace/run_follower.h"

#include "ui/workspace/revealing.h"
#include "ui/workspace/workspace.h"

namespace graft {

RunFollower::RunFollower(Workspace& workspace) : m_workspace(workspace) {
    workspace.run().foldedWith = [this](NodeId id) { return foldedWith(id); };
    connect(&workspace.run(), &RunController::arrived, this, &RunFollower::followRun);
    connect(&workspace.highlights(), &Highlights::selectionChanged, this, &RunFollower::showSelectedValue);
    showSelectedValue();
}

std::vector<NodeId> RunFollower::foldedWith(NodeId id) const {
    const Scene* scene = m_workspace.view().sceneOf(m_workspace.model().node(id).graph);
    const GroupId group = scene ? scene->lens().boxOf(id).group() : GroupId{};
    return group ? scene->lens().grouping().nodesIn(group) : std::vector<NodeId>();
}

void RunFollower::followRun(bool inGroup) {
    const RunController& run = m_workspace.run();
    const Model& model = m_workspace.model();
    const NodeId id = run.currentNode();
    // After a run to the end the user wants the result, and not the last node.
    const bool hasFinished = run.phase() == RunPhase::Finished;
    if (hasFinished && (!id || run.lastMove() == RunMove::Continue)) {
        if (const std::vector<ValueId> outputs = modelOutputs(model); !outputs.empty())
            requestValue(outputs.front());
        return;
    }
    if (!id)
        return;

    // The selection may follow later, after a layout, and must then keep this value.
    const Node& node = model.node(id);
    m_runValue = run.pause().culprit;
    if (!m_runValue)
        m_runValue = firstPresent(run.phase() == RunPhase::Failed ? node.inputs : node.outputs);
    if (inGroup)
        m_workspace.view().enter(node.graph);
    if (inGroup && m_workspace.scene())
        revealBox(m_workspace, m_workspace.scene()->lens().boxOf(id));
    else
        reveal(m_workspace, id);
    showSelectedValue();
}

/// The selected node's outputs and then its inputs. With nothing selected, those of the model.
std::vector<ValueId> RunFollower::valuesAtSelection() const {
    const Model& model = m_workspace.model();
    const Selection& selection = m_workspace.selection();
    if (selection.value())
        return {selection.value()};
    const Scene* scene = m_workspace.scene();
    if (const Box* group = scene && selection.single().group() ? scene->box(selection.single()) : nullptr)
        return {std::from_range, group->outputs | std::views::transform(&BoxPort::value)};
    const bool isNode = model.has(selection.node());
    std::vector<ValueId> values = isNode ? model.node(selection.node()).outputs : modelOutputs(model);
    values.append_range(isNode ? model.node(selection.node()).inputs : requiredInputs(model));
    return values;
}

void RunFollower::showSelectedValue() {
    std::vector<ValueId> values = valuesAtSelection();
    std::erase_if(values, [this](ValueId id) { return !m_workspace.model().has(id); });
    const Selection& selection = m_workspace.selection();
    const bool isAtRun = selection.node() && selection.node() == m_workspace.run().currentNode() &&
                         std::ranges::contains(values, m_runValue);
    const ValueId chosen = isAtRun ? m_runValue : firstPresent(values);
    m_workspace.shownValue().show(std::move(values), chosen, isAtRun || selection.edge);
}

void RunFollower::requestValue(ValueId id) {
    std::vector<ValueId> values = m_workspace.shownValue().choices();
    if (!std::ranges::contains(values, id)) {
        const std::vector<ValueId> outputs = modelOutputs(m_workspace.model());
        values.insert_range(values.begin(), std::ranges::contains(outputs, id) ? outputs : std::vector{id});
    }
    m_workspace.shownValue().show(std::move(values), id, true);
    Q_EMIT valueRequested();
}

} // namespace graft
