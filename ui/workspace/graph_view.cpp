#include "ui/workspace/graph_view.h"

#include "core/model/topology.h"

namespace graft {

GraphView::GraphView(Document& document, Scene mainScene, ViewState state)
    : m_document(document),
      m_trail{document.model().main()},
      m_state(std::move(state)),
      m_savedModel(document.model()) {
    m_scenes[graph()] = std::make_shared<Scene>(std::move(mainScene));
    m_saveDelay.setSingleShot(true);
    m_saveDelay.setInterval(std::chrono::seconds(2));
    connect(&m_saveDelay, &QTimer::timeout, this, &GraphView::save);
    connect(&document, &Document::saved, this, [this] {
        m_savedModel = model();
        save();
    });
}

GraphView::~GraphView() {
    // Nobody is left to hear of a failure.
    m_hasToldOfFailure = true;
    if (m_saveDelay.isActive())
        save();
}

GraphId GraphView::graph() const {
    // Others hear of an edit before this does, and the edit may have removed the graph in view.
    return std::ranges::find_last_if(m_trail, [this](GraphId id) { return model().has(id); }).front();
}

Scene* GraphView::sceneOf(GraphId graph) const {
    const auto found = m_scenes.find(graph);
    return found == m_scenes.end() ? nullptr : found->second.get();
}

void GraphView::enter(GraphId graph) {
    std::vector<GraphId> inner;
    for (GraphId id = graph; id; id = outerGraph(model(), id))
        inner.insert(inner.begin(), id);
    // A function is reached from wherever the user was.
    std::vector<GraphId> trail(m_trail.begin(), std::ranges::find(m_trail, inner.front()));
    trail.append_range(inner);
    show(std::move(trail));
}

void GraphView::leave() {
    if (m_trail.size() > 1)
        show({m_trail.begin(), m_trail.end() - 1});
}

void GraphView::show(std::vector<GraphId> trail) {
    if (trail == m_trail)
        return;
    Q_EMIT leaving();
    Q_EMIT sceneLeft();
    // A scene whose successor is given up no longer shows what was chosen.
    if (m_layout.busy())
        m_scenes.erase(graph());
    m_trail = std::move(trail);
    m_whenLaidOut = {};
    Q_EMIT sceneReplaced();
    if (scene())
        m_layout.abandon();
    else
        layOut();
    Q_EMIT graphChanged();
}

/// There is room on an edge for one new node, but not for a chain, and many nodes that go leave holes. So
/// does a chain that was added and is taken back.
bool GraphView::leavesUntidy(const ChangeSet& changes) const {
    constexpr std::size_t maxGone = 15;
    if (!scene())
        return false;
    const Grouping& grouping = scene()->lens().grouping();
    std::size_t added = 0;
    std::size_t gone = 0;
    for (const NodeId id : changes.nodes) {
        if (!model().has(id))
            gone += grouping.knows(id) ? 1 : 0;
        else if (model().node(id).graph == graph() && !model().node(id).is("Constant") && !grouping.knows(id))
            ++added;
    }
    const bool takesBackChain = gone > 1 && std::ranges::any_of(changes.nodes, [this](NodeId id) {
                                    return !model().has(id) && !m_savedModel.has(id);
                                });
    return added > 1 || gone > maxGone || takesBackChain;
}

/// A node that the user adds by hand must not vanish because it has no scope or no wire yet.
void GraphView::keepNewNodesInBlock(const ChangeSet& changes) {
    constexpr std::size_t maxMadeByHand = 30;
    if (!scene() || !scene()->lens().block() || changes.nodes.size() > maxMadeByHand)
        return;
    for (const NodeId id : changes.nodes)
        if (model().has(id) && !model().node(id).is("Constant") && !scene()->lens().grouping().knows(id))
            m_state[graph()].block.addedNodes.insert(id);
}

/// An idiom that an edit broke has no box that could tell of the undo, or of the edit, that makes it whole again.
bool GraphView::mayMendIdiom(const ChangeSet& changes) {
    if (scene() && scene()->lens().touchesIdiom(model(), changes))
        m_idiomEdits.add({.nodes = changes.nodes, .values = changes.values});
    const auto shareAny = [](const auto& ids, const auto& sorted) {
        return std::ranges::any_of(ids, [&sorted](auto id) { return std::ranges::binary_search(sorted, id); });
    };
    return shareAny(changes.nodes, m_idiomEdits.nodes) || shareAny(changes.values, m_idiomEdits.values);
}

void GraphView::follow(const ChangeSet& changes, std::optional<QPointF> centre) {
    // A larger edit is quicker to lay out anew, in the background, than to follow.
    constexpr std::size_t maxFollowedNodes = 1000;
    if (changes.nodes.size() > maxFollowedNodes) {
        Q_EMIT leaving();
        Q_EMIT sceneLeft();
        m_scenes.clear();
    }
    const bool needsLayout = mayMendIdiom(changes) || leavesUntidy(changes);
    keepNewNodesInBlock(changes);
    // The scene of a removed body is kept as it is, for when an undo brings the body back.
    for (const auto& [id, each] : m_scenes)
        if (model().has(id))
            each->update(model(), m_document.shapes(), changes, id == graph() ? centre : std::nullopt);

    const auto gone = std::ranges::find_if(m_trail, [this](GraphId id) { return !model().has(id); });
    if (gone != m_trail.end())
        show({m_trail.begin(), gone});
    else if (!scene() || needsLayout || m_layout.busy() || scene()->lens().isOutgrown())
        layOut();
    std::erase_if(m_scenes,
                  [this](const auto& entry) { return entry.first != graph() && entry.second->lens().isOutgrown(); });

    Q_EMIT sceneEdited();
    if (scene())
        Q_EMIT sceneChanged();
    else
        Q_EMIT graphChanged();
}

void GraphView::rearrange(const std::function<void(ViewChoices&)>& change, BoxKey kept) {
    remember(graph(), change);
    m_whenLaidOut = {};
    layOut(kept);
}

void GraphView::remember(GraphId graph, const std::function<void(ViewChoices&)>& change) {
    change(m_state[graph]);
    m_saveDelay.start();
}

void GraphView::refresh(GraphId graph) {
    if (graph == this->graph())
        layOut();
    else
        m_scenes.erase(graph);
}

void GraphView::layOut(BoxKey kept) {
    m_layout.start(
        [work = m_document.editor().shapeWork(), graph = graph(), choices = choices()](const Progress& progress) {
            return std::make_shared<Scene>(work.model, work.run(progress), graph, choices, progress);
        },
        [this, graph = graph(), kept](std::shared_ptr<Scene> fresh) { adoptScene(graph, std::move(fresh), kept); },
        [this](const std::exception& error) { giveUpLayout(error); });
}

void GraphView::adoptScene(GraphId graph, std::shared_ptr<Scene> fresh, BoxKey kept) {
    const bool replacesScene = scene() != nullptr;
    if (replacesScene)
        Q_EMIT rearranging(kept);
    // Freeing a large scene takes several frames, so the other thread does it.
    m_layout.post([old = std::exchange(m_scenes[graph], std::move(fresh))] {});
    Q_EMIT sceneReplaced();
    if (replacesScene)
        Q_EMIT rearranged();
    else
        Q_EMIT graphChanged();
    Q_EMIT sceneAnnounced();
    if (const std::function<void()> waiting = std::exchange(m_whenLaidOut, {}))
        waiting();
}

void GraphView::giveUpLayout(const std::exception& error) {
    m_whenLaidOut = {};
    if (scene()) {
        // The choices go back to those on show, so that what was cancelled does not come back at the next opening.
        ViewChoices& chosen = m_state[graph()];
        ViewChoices onShow = scene()->choices();
        onShow.offsets = std::move(chosen.offsets);
        onShow.groupKeys = std::move(chosen.groupKeys);
        chosen = std::move(onShow);
    } else {
        leave();
    }
    Q_EMIT notice(error.what(), true);
}

void GraphView::save() {
    m_saveDelay.stop();
    try {
        writeViewState(m_document.path(), m_savedModel, m_state);
    } catch (const Error& error) {
        if (!std::exchange(m_hasToldOfFailure, true))
            Q_EMIT notice(QString("Groups and positions are not being kept. ") + error.what(), true);
    }
}

} // namespace graft
