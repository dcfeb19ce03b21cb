// The part of Workspace that shows a run, a comparison or a profile on the graph.

#include "core/runtime/run_session.h"
#include "ui/look/display_text.h"
#include "ui/workspace/workspace.h"

namespace graft {

void Workspace::connectRun() {
    m_marks.rangeOf = [this](ValueId id) { return rangeLabel(m_run.seen()[id]); };
    m_run.foldedWith = [this](NodeId id) { return foldedWith(id); };
    connect(&m_run, &RunController::changed, this, [this] {
        if (m_run.isMoving())
            return;
        updateRunMarks();
        if (m_colouring == Colouring::Magnitude || m_colouring == Colouring::Nan)
            updateTints();
    });
    connect(&m_run, &RunController::settingsChanged, this, &Workspace::updateRunMarks);
    connect(&m_run, &RunController::arrived, this, &Workspace::followRun);
    connect(&m_run, &RunController::notice, this, &Workspace::notice);
    connect(this, &Workspace::selectionChanged, this, &Workspace::showSelectedValue);
    connect(&m_comparer, &Comparer::finished, this, [this] {
        const Shared<Comparison>& numbers = m_comparer.numbers();
        setColouring(numbers || m_comparer.structure() ? Colouring::Comparison
                     : m_colouring == Colouring::Comparison || m_colouring == Colouring::OwnError ? Colouring::OpKind
                                                                                                  : m_colouring);
        if (numbers && numbers->firstDivergence)
            reveal(numbers->values[*numbers->firstDivergence].node);
    });
    connect(&m_profiling, &Profiling::profiled, this, [this] { setColouring(Colouring::Time); });
    connect(&m_profiling, &Profiling::changed, this, [this] {
        if (!m_profiling.profile() && m_colouring == Colouring::Time)
            setColouring(Colouring::OpKind);
    });
    showSelectedValue();
}

void Workspace::setColouring(Colouring colouring) {
    m_colouring = colouring;
    m_tintOfNode = colouring == Colouring::Time ? tintsByTime(m_profiling.profile())
                                                : tintsBy(colouring, model(), m_run, m_comparer);
    updateTints();
}

void Workspace::updateTints() {
    Tints::OfSum ofSum;
    if (const Shared<Profile> profile = m_colouring == Colouring::Time ? m_profiling.profile() : nullptr)
        ofSum = [profile](double milliseconds) { return timeTint(*profile, milliseconds); };
    m_marks.tints = m_tintOfNode ? share(Tints(m_tintOfNode, ofSum)) : nullptr;
    Q_EMIT marksChanged();
    Q_EMIT tintsChanged();
}

void Workspace::updateRunMarks() {
    m_marks.currentNode = m_run.currentNode();
    m_marks.currentFailed = m_run.state() == RunController::State::Failed;
    m_marks.callers.clear();
    for (const Pause::Level& level : m_run.pause().stack | std::views::reverse | std::views::drop(1))
        m_marks.callers.push_back(level.node);
    m_marks.breakpoints.clear();
    for (const NodeId id : m_run.settings().breakpoints.nodes)
        if (scene() && model().has(id) && model().node(id).graph == graph())
            m_marks.breakpoints.insert(scene()->lens().boxOf(id));
    m_marks.breakOps.clear();
    for (const std::string& op : m_run.settings().breakpoints.ops)
        m_marks.breakOps.insert(toDisplayText(op).toLower());
    Q_EMIT marksChanged();
}

std::vector<NodeId> Workspace::foldedWith(NodeId id) {
    const auto scene = m_scenes.find(model().node(id).graph);
    const GroupId group = scene == m_scenes.end() ? GroupId{} : scene->second->lens().boxOf(id).group();
    return group ? scene->second->lens().grouping().nodesIn(group) : std::vector<NodeId>();
}

void Workspace::followRun(bool inGroup) {
    const NodeId node = m_run.currentNode();
    const bool hasFailed = m_run.state() == RunController::State::Failed;
    const std::vector<ValueId> outputs = modelOutputs(model());
    if (!node || (m_run.state() == RunController::State::Finished && !m_run.wasStep())) {
        if (m_run.state() == RunController::State::Finished && !outputs.empty())
            requestValue(outputs.front());
        return;
    }
    // The selection may follow later, after a layout, and must then keep this value.
    const std::vector<ValueId>& own = hasFailed ? model().node(node).inputs : model().node(node).outputs;
    const auto first = std::ranges::find_if(own, [](ValueId id) { return static_cast<bool>(id); });
    m_runValue = m_run.pause().culprit ? m_run.pause().culprit : first == own.end() ? ValueId{} : *first;
    if (inGroup)
        enter(model().node(node).graph);
    if (inGroup && scene())
        revealBox(scene()->lens().boxOf(node));
    else
        reveal(node);
    showSelectedValue();
}

/// The selected node's outputs and then its inputs; with nothing selected, the model's.
void Workspace::showSelectedValue() {
    std::vector<ValueId> values;
    const Box* group = scene() && selection().single().group() ? scene()->box(selection().single()) : nullptr;
    if (selection().value()) {
        values = {selection().value()};
    } else if (group) {
        values = group->outputs | std::views::transform(&BoxPort::value) | std::ranges::to<std::vector>();
    } else {
        const bool isNode = model().has(selection().node());
        values = isNode ? model().node(selection().node()).outputs : modelOutputs(model());
        values.append_range(isNode ? model().node(selection().node()).inputs : requiredInputs(model()));
    }
    std::erase_if(values, [this](ValueId id) { return !model().has(id); });
    const bool isAtRun =
        selection().node() && selection().node() == m_run.currentNode() && std::ranges::contains(values, m_runValue);
    const ValueId chosen = isAtRun ? m_runValue : values.empty() ? ValueId{} : values.front();
    m_shownValue.show(std::move(values), chosen, isAtRun || selection().edge);
}

void Workspace::requestValue(ValueId id) {
    std::vector<ValueId> values = m_shownValue.choices();
    if (!std::ranges::contains(values, id)) {
        const std::vector<ValueId> outputs = modelOutputs(model());
        values.insert_range(values.begin(), std::ranges::contains(outputs, id) ? outputs : std::vector{id});
    }
    m_shownValue.show(std::move(values), id, true);
    Q_EMIT valueRequested();
}

} // namespace graft
