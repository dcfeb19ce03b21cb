#include "ui/workspace/highlights.h"

#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/workspace/precision_tints.h"

namespace graft {

Highlights::Highlights(const MarkSources& sources) : m_sources(sources) {
    m_marks.rangeOf = [this](ValueId id) { return rangeLabel(m_sources.run.seen()[id]); };
    followScene();
    followResults();
}

void Highlights::followScene() {
    const GraphView* view = &m_sources.view;
    connect(view, &GraphView::sceneLeft, this, [this] {
        select({});
        m_trace = Trace::None;
    });
    connect(view, &GraphView::sceneReplaced, this, &Highlights::moveSelectionToNewScene);
    connect(view, &GraphView::sceneAnnounced, this, &Highlights::selectionChanged);
    connect(view, &GraphView::sceneEdited, this, &Highlights::dropWhatIsGone);
    connect(&m_sources.document, &Document::inferred, this, &Highlights::marksChanged);
    connect(&m_sources.document, &Document::analysed, this, &Highlights::updateAll);
}

void Highlights::followResults() {
    connect(&m_sources.runSetup, &RunSetup::changed, this, &Highlights::updateRunMarks);
    connect(&m_sources.run, &RunController::changed, this, [this] {
        if (m_sources.run.isMoving())
            return;
        updateRunMarks();
        if (m_colouring == Colouring::Magnitude || m_colouring == Colouring::Nan)
            updateTints();
    });
    connect(&m_sources.comparer, &Comparer::finished, this, [this] {
        if (m_sources.comparer.numbers() || m_sources.comparer.structure())
            setColouring(Colouring::Comparison);
        else if (m_colouring == Colouring::Comparison || m_colouring == Colouring::OwnError)
            setColouring(Colouring::OpKind);
        else
            updateTints();
    });
    connect(&m_sources.placing, &Placing::placed, this, [this] { setColouring(Colouring::Provider); });
    connect(&m_sources.placing, &Placing::changed, this, [this] {
        const bool hasOne = m_sources.placing.placement() || m_sources.placing.job().busy();
        if (m_colouring == Colouring::Provider)
            setColouring(hasOne ? Colouring::Provider : Colouring::OpKind);
    });
    connect(&m_sources.optimizing, &Optimizing::changed, this, [this] {
        if (m_sources.optimizing.findings() || m_colouring == Colouring::Precision)
            setColouring(Colouring::Precision);
    });
    connect(&m_sources.profiling, &Profiling::profiled, this, [this] {
        const bool waitsForKernels = m_colouring == Colouring::Precision && !m_sources.optimizing.findings();
        setColouring(waitsForKernels ? Colouring::Precision : Colouring::Time);
    });
    connect(&m_sources.profiling, &Profiling::changed, this, [this] {
        if (!m_sources.profiling.profile() && m_colouring == Colouring::Time)
            setColouring(Colouring::OpKind);
    });
}

/// A node that has been folded away is selected as the group that hides it.
void Highlights::moveSelectionToNewScene() {
    m_marks.hoveredEdge = {};
    Selection moved;
    for (const BoxKey key : selection().boxes) {
        const BoxKey standIn = scene() ? scene()->standInFor(key) : BoxKey();
        if (standIn)
            moved.boxes.insert(standIn);
    }
    m_marks.selection = std::move(moved);
    updateAll();
}

void Highlights::dropWhatIsGone() {
    if (std::ranges::none_of(m_traceStart, [this](NodeId id) { return model().has(id); }))
        m_trace = Trace::None;
    Selection kept = selection();
    std::erase_if(kept.boxes, [this](BoxKey key) { return !scene() || !scene()->box(key); });
    const Wire* wire = scene() ? scene()->wire(kept.edge.value) : nullptr;
    if (!wire || (kept.edge.sink && !std::ranges::contains(wire->branches, kept.edge.sink, &Wire::Branch::sink)))
        kept.edge = {};
    m_marks.hoveredEdge = {};
    select(std::move(kept));
}

void Highlights::select(Selection selection) {
    if (selection == m_marks.selection)
        return;
    m_marks.selection = std::move(selection);
    Q_EMIT selectionChanged();
    Q_EMIT marksChanged();
}

void Highlights::hover(EdgeRef edge) {
    if (std::exchange(m_marks.hoveredEdge, edge) != edge)
        Q_EMIT marksChanged();
}

std::vector<NodeId> Highlights::selectedNodes() const {
    if (!scene())
        return {};
    std::set<NodeId> nodes;
    for (const BoxKey key : selection().boxes) {
        if (key.group())
            nodes.insert_range(scene()->lens().grouping().nodesIn(key.group()));
        else
            nodes.insert(key.node());
    }
    std::vector sorted(std::from_range, nodes | std::views::filter([this](NodeId id) { return model().has(id); }));
    std::ranges::sort(sorted, {}, [this](NodeId id) { return model().node(id).order; });
    return sorted;
}

std::vector<NodeId> Highlights::nodesAtSelection(bool withProducer, bool withUsers) const {
    std::vector<NodeId> nodes = selectedNodes();
    const ValueId value = selection().value();
    if (!model().has(value))
        return nodes;
    const GraphId graph = m_sources.view.graph();
    if (withProducer)
        nodes.push_back(model().producer(value));
    if (withUsers) {
        for (const Use& use : model().uses(value))
            nodes.push_back(ancestorIn(model(), use.node, graph));
    }
    std::erase_if(nodes, [&](NodeId id) { return !model().has(id) || model().node(id).graph != graph; });
    return nodes;
}

void Highlights::trace(Trace direction) {
    m_trace = direction;
    m_traceValue = selection().value();
    m_traceStart.clear();
    if (direction != Trace::None)
        m_traceStart = nodesAtSelection(direction == Trace::Upstream, direction == Trace::Downstream);
    updateAll();
}

void Highlights::updateAll() {
    m_marks.badges.clear();
    m_marks.traced = nullptr;
    if (scene())
        m_marks.badges = Marks::ofProblems(model(), m_sources.document.problems(), scene()->lens()).badges;
    if (scene() && m_trace != Trace::None)
        m_marks.traced =
            share(tracedBoxes(model(), scene()->lens(), m_traceStart, m_traceValue, m_trace == Trace::Upstream));
    updateRunMarks();
    updateTints();
}

void Highlights::setColouring(Colouring colouring) {
    m_colouring = colouring;
    if (colouring == Colouring::Time)
        m_tintOfNode = tintsByTime(m_sources.profiling.profile());
    else if (colouring == Colouring::Provider)
        m_tintOfNode = tintsByProvider(m_sources.placing.placement());
    else if (const Shared<QuantizeFindings>& findings = m_sources.optimizing.findings();
             findings && colouring == Colouring::Precision)
        m_tintOfNode = tintsByPrecision(*findings, findings->versions[m_sources.optimizing.chosen()].version);
    else if (colouring == Colouring::Precision)
        m_tintOfNode = tintsByPrecision(m_sources.profiling.profile());
    else
        m_tintOfNode = tintsBy(colouring, model(), m_sources.run, m_sources.comparer);
    updateTints();
    Q_EMIT colouringChanged();
}

void Highlights::updateTints() {
    Tints::OfSum ofSum;
    if (const Shared<Profile> profile = m_colouring == Colouring::Time ? m_sources.profiling.profile() : nullptr)
        ofSum = [profile](double milliseconds) { return timeTint(*profile, milliseconds); };
    if (const Shared<Placement> placement =
            m_colouring == Colouring::Provider ? m_sources.placing.placement() : nullptr)
        ofSum = [placement](double weight) { return providerTint(*placement, weight); };
    if (m_colouring == Colouring::Precision)
        ofSum = precisionTintOfGroup;
    m_marks.tints = m_tintOfNode ? share(Tints(m_tintOfNode, ofSum)) : nullptr;
    m_marks.heatScale = heatScaleOf(m_colouring, m_sources.comparer.numbers() != nullptr);
    Q_EMIT marksChanged();
    Q_EMIT tintsChanged();
}

void Highlights::updateRunMarks() {
    m_marks.currentNode = m_sources.run.currentNode();
    m_marks.currentFailed = m_sources.run.phase() == RunPhase::Failed;
    m_marks.callers.clear();
    for (const Pause::Level& level : m_sources.run.pause().stack | std::views::reverse | std::views::drop(1))
        m_marks.callers.push_back(level.node);
    m_marks.breakpoints.clear();
    for (const NodeId id : m_sources.runSetup.settings().breakpoints.nodes)
        if (scene() && model().has(id) && model().node(id).graph == m_sources.view.graph())
            m_marks.breakpoints.insert(scene()->lens().boxOf(id));
    m_marks.breakOps.clear();
    for (const std::string& op : m_sources.runSetup.settings().breakpoints.ops)
        m_marks.breakOps.insert(toDisplayText(op).toLower());
    Q_EMIT marksChanged();
}

} // namespace graft
