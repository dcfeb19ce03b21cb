#include "ui/workspace/workspace.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/workspace/image_reading.h"

namespace graft {

Workspace::Workspace(LoadedModel loaded, Scene mainScene, ViewState view, QObject* parent)
    : QObject(parent),
      m_document(std::move(loaded)),
      m_run(m_document, readImage),
      m_verifier(m_document),
      m_comparer(m_document, m_run),
      m_profiling(m_document, m_run),
      m_shownValue(m_document, m_run),
      m_trail{model().main()},
      m_view(std::move(view)),
      m_savedModel(model()) {
    m_document.chosenInputs = [this] { return m_run.inputSpec(); };
    connect(&m_verifier, &Verifier::refused, this, [this](const Verification& verification) {
        Q_EMIT notice(toDisplayText(formatted(
                          "\"{}\" was undone, since it fails the verification. Redo makes it all the same. {}",
                          verification.line.substr(0, 100), verification.text)),
                      true);
    });
    m_viewSaver.setSingleShot(true);
    m_viewSaver.setInterval(2000);
    connect(&m_viewSaver, &QTimer::timeout, this, &Workspace::saveView);
    connect(&m_document, &Document::saved, this, [this] {
        m_savedModel = model();
        saveView();
    });
    m_scenes[graph()] = std::make_shared<Scene>(std::move(mainScene));
    connect(&m_document, &Document::changed, this, &Workspace::follow);
    connect(&m_document, &Document::inferred, this, &Workspace::marksChanged);
    connect(&m_document, &Document::analysed, this, &Workspace::updateMarks);
    connect(&m_document, &Document::backgroundWorkFailed, this,
            [this](const QString& message) { Q_EMIT notice(message, true); });
    connectRun();
}

Workspace::~Workspace() {
    m_toldOfUnsavedView = true;
    if (m_viewSaver.isActive())
        saveView();
}

void Workspace::follow(const ChangeSet& changes) {
    // So large an edit is quicker to lay out anew, in the background, than to follow.
    if (constexpr std::size_t maxFollowed = 1000; changes.nodes.size() > maxFollowed) {
        Q_EMIT leaving();
        select({});
        m_scenes.clear();
    }
    if (std::ranges::none_of(m_traceStart, [this](NodeId id) { return model().has(id); }))
        m_trace = Trace::None;
    // There is room on an edge for one new node, but not for a chain, and many that go leave holes.
    const auto isNew = [this](NodeId id) {
        return model().has(id) && model().node(id).graph == graph() && !model().node(id).is("Constant") &&
               !scene()->lens().grouping().knows(id);
    };
    constexpr std::ptrdiff_t maxGone = 15;
    const auto isGone = [this](NodeId id) { return !model().has(id) && scene()->lens().grouping().knows(id); };
    const bool isUntidy = scene() && (std::ranges::count_if(changes.nodes, isNew) > 1 ||
                                      std::ranges::count_if(changes.nodes, isGone) > maxGone);
    // The scene of a removed body is kept as it is, for when an undo brings the body back.
    for (const auto& [id, scene] : m_scenes)
        if (model().has(id))
            scene->update(model(), shapes(), changes, id == graph() ? m_newNodeCentre : std::nullopt);
    const auto gone = std::ranges::find_if(m_trail, [this](GraphId id) { return !model().has(id); });
    if (gone != m_trail.end())
        show({m_trail.begin(), gone});
    else if (!scene() || isUntidy || m_layout.busy() || scene()->lens().isOutgrown())
        layOut(graph());
    std::erase_if(m_scenes,
                  [this](const auto& entry) { return entry.first != graph() && entry.second->lens().isOutgrown(); });

    Selection kept = selection();
    std::erase_if(kept.boxes, [this](BoxKey key) { return !scene() || !scene()->box(key); });
    const Wire* wire = scene() ? scene()->wire(kept.edge.value) : nullptr;
    if (!wire || (kept.edge.sink && !std::ranges::contains(wire->branches, kept.edge.sink, &Wire::Branch::sink)))
        kept.edge = {};
    m_marks.hoveredEdge = {};
    select(std::move(kept));
    if (scene())
        Q_EMIT sceneChanged();
    else
        Q_EMIT graphChanged();
}

void Workspace::followDeclarations() {
    if (std::exchange(m_declarations, declarationsRevision()) == declarationsRevision())
        return;
    m_document.analyse();
    m_run.changeSetup([](RunSettings&) {});
    // Boxes name their inputs after the signature.
    ChangeSet changes;
    for (const GraphId graph : model().graphs())
        for (const NodeId id : model().nodes(graph))
            if (const Shared<OpDef> op = findOp(model(), model().node(id));
                !op || (!op->schema && !op->function && !op->isRuntimes))
                changes.nodes.push_back(id);
    follow(changes);
    Q_EMIT opsDeclared();
}

GraphId Workspace::graph() const {
    // Others hear of an edit before this does, and the edit may have removed the graph in view.
    return std::ranges::find_last_if(m_trail, [this](GraphId id) { return model().has(id); }).front();
}

Scene* Workspace::scene() {
    const auto found = m_scenes.find(graph());
    return found == m_scenes.end() ? nullptr : found->second.get();
}

void Workspace::enter(GraphId graph) {
    std::vector<GraphId> inner;
    for (GraphId id = graph; id; id = outerGraph(model(), id))
        inner.insert(inner.begin(), id);
    // A function is reached from wherever the user was.
    std::vector<GraphId> trail(m_trail.begin(), std::ranges::find(m_trail, inner.front()));
    trail.append_range(inner);
    show(std::move(trail));
}

void Workspace::leave() {
    if (m_trail.size() < 2)
        return;
    const NodeId owner = model().graph(graph()).owner;
    show({m_trail.begin(), m_trail.end() - 1});
    if (owner)
        reveal(owner);
}

void Workspace::show(std::vector<GraphId> trail) {
    if (trail == m_trail)
        return;
    Q_EMIT leaving();
    select({});
    // A scene whose successor is given up no longer shows what was chosen.
    if (m_layout.busy())
        m_scenes.erase(graph());
    m_trail = std::move(trail);
    m_afterLayout = {};
    m_marks.hoveredEdge = {};
    trace(Trace::None);
    if (scene())
        m_layout.abandon();
    else
        layOut(graph());
    Q_EMIT graphChanged();
}

void Workspace::select(Selection selection) {
    if (selection == m_marks.selection)
        return;
    m_marks.selection = std::move(selection);
    Q_EMIT selectionChanged();
    Q_EMIT marksChanged();
}

void Workspace::hover(EdgeRef edge) {
    if (std::exchange(m_marks.hoveredEdge, edge) != edge)
        Q_EMIT marksChanged();
}

} // namespace graft
