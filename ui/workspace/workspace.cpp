#include "ui/workspace/workspace.h"

#include "core/infer/origins.h"
#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/scene/box_maker.h"

#include <QScopedValueRollback>

namespace graft {

Workspace::Workspace(LoadedModel loaded, Scene mainScene, QObject* parent)
    : QObject(parent), m_document(std::move(loaded)), m_run(m_document), m_trail{model().main()} {
    m_scenes[graph()] = std::make_shared<Scene>(std::move(mainScene));
    m_marks.rangeOf = [this](ValueId id) {
        const RunController::Result* result = m_run.result(id);
        if (!result || result->statistics.nans > 0 || !result->statistics.hasRange())
            return QString(result && result->statistics.nans > 0 ? "NaN" : "");
        return QString("%1 … %2").arg(result->statistics.lowest, 0, 'g', 3).arg(result->statistics.highest, 0, 'g', 3);
    };
    connect(&m_document, &Document::changed, this, &Workspace::follow);
    connect(&m_document, &Document::inferred, this, &Workspace::marksChanged);
    connect(&m_document, &Document::analysed, this, [this] {
        m_marks.badges = Marks::ofProblems(model(), m_document.problems()).badges;
        Q_EMIT marksChanged();
    });
    connect(&m_document, &Document::troubled, this, [this](const QString& message) { Q_EMIT notice(message, true); });
    connect(&m_run, &RunController::changed, this, [this] {
        m_marks.currentNode = m_run.currentNode();
        m_marks.currentFailed = m_run.state() == RunController::State::Failed;
        Q_EMIT marksChanged();
    });
    connect(&m_run, &RunController::arrived, this, &Workspace::followRun);
}

std::optional<CommandReport> Workspace::perform(GraphId graph, std::string_view command, const Words& arguments,
                                                const Words& options, std::optional<QPointF> centre) {
    return perform(commandWords(model(), graph, command, arguments, options), centre);
}

std::optional<CommandReport> Workspace::perform(const Words& words, std::optional<QPointF> centre) {
    const QScopedValueRollback placing(m_newNodeCentre, centre);
    try {
        CommandReport report = m_document.apply(words);
        Q_EMIT notice(shown(joined(report.notes, " ")), false);
        if (report.created)
            reveal(report.created);
        return report;
    } catch (const Error& error) {
        Q_EMIT notice(shown(error.what()), true);
        return std::nullopt;
    }
}

bool Workspace::performOn(NodeId node, std::string_view command, Words arguments, const Words& options) {
    if (!model().has(node))
        return false;
    arguments.insert(arguments.begin(), nodeReference(model(), node));
    return perform(model().node(node).graph, command, arguments, options).has_value();
}

bool Workspace::performOn(ValueId value, std::string_view command, Words arguments, const Words& options) {
    if (!model().has(value))
        return false;
    arguments.insert(arguments.begin(), valueReference(model(), value));
    return perform(model().value(value).graph, command, arguments, options).has_value();
}

void Workspace::follow(const ChangeSet& changes) {
    // The scene of a removed body is kept as it is, for when an undo brings the body back.
    for (const auto& [id, scene] : m_scenes)
        if (model().has(id))
            scene->update(model(), changes, id == graph() ? m_newNodeCentre : std::nullopt);
    const auto gone = std::ranges::find_if(m_trail, [this](GraphId id) { return !model().has(id); });
    if (gone != m_trail.end())
        show({m_trail.begin(), gone});
    else if (!scene())
        layOut(graph(), false);
    else
        m_layout.abandon();

    Selection kept = selection();
    std::erase_if(kept.boxes, [this](BoxKey key) { return !scene() || !scene()->box(key); });
    const Wire* wire = scene() ? scene()->wire(kept.edge.value) : nullptr;
    if (!wire || (kept.edge.sink && !std::ranges::contains(wire->branches, kept.edge.sink, &Wire::Branch::sink)))
        kept.edge = {};
    m_marks.hoveredEdge = {};
    select(std::move(kept));
    Q_EMIT sceneChanged();
}

void Workspace::followDeclarations() {
    if (std::exchange(m_declarations, declarationsRevision()) == declarationsRevision())
        return;
    m_document.analyse();
    // Boxes name their inputs after the signature.
    ChangeSet changes;
    for (const GraphId graph : model().graphs())
        for (const NodeId id : model().nodes(graph))
            if (const Shared<OpDef> op = findOp(model(), model().node(id));
                op && !op->schema && !op->function && !op->isRuntimes)
                changes.nodes.push_back(id);
    follow(changes);
    Q_EMIT opsDeclared();
}

void Workspace::followRun() {
    if (m_run.currentNode())
        reveal(m_run.currentNode());
    if (m_run.state() == RunController::State::Failed) {
        Q_EMIT notice(m_run.status(), true);
        return;
    }
    Q_EMIT notice({}, false);
    const NodeId node = m_run.currentNode();
    const std::vector<Port>& outputs = model().graph(model().main()).outputs;
    if (node)
        Q_EMIT valueRequested(
            *std::ranges::find_if(model().node(node).outputs, [](ValueId id) { return static_cast<bool>(id); }));
    else if (!outputs.empty())
        Q_EMIT valueRequested(outputs.front().value);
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
    select({});
    m_trail = std::move(trail);
    m_awaitedBox = {};
    m_marks.hoveredEdge = {};
    if (scene())
        m_layout.abandon();
    else
        layOut(graph(), false);
    Q_EMIT graphChanged();
}

void Workspace::tidy() {
    if (scene())
        layOut(graph(), true);
}

void Workspace::layOut(GraphId graph, bool asStep) {
    m_layout.start(
        [work = m_document.editor().shapeWork(), graph](const Progress& progress) {
            return std::make_shared<Scene>(work.model, work.run(progress), graph, progress);
        },
        [this, graph, asStep](std::shared_ptr<Scene> other) {
            other.swap(m_scenes[graph]);
            if (!asStep) {
                Q_EMIT graphChanged();
                if (const BoxKey key = std::exchange(m_awaitedBox, {}))
                    revealBox(graph, key);
                return;
            }
            m_document.addViewStep("Lay out afresh", [this, graph, other](bool) mutable {
                other.swap(m_scenes[graph]);
                Q_EMIT sceneChanged();
            });
            Q_EMIT sceneChanged();
            if (selection().single())
                Q_EMIT revealed(selection().single());
        },
        [this](const std::exception& error) {
            if (!scene())
                leave();
            Q_EMIT notice(error.what(), true);
        });
}

void Workspace::recordMove(const Scene::Places& before) {
    Scene::Places after;
    for (const auto& [key, centre] : before)
        if (const Box* box = scene()->box(key))
            after.emplace_back(key, box->rect.center());
    Q_EMIT sceneChanged();
    if (after == before)
        return;
    m_document.addViewStep("Move " + counted(before.size(), "node"),
                           [this, graph = graph(), before, after](bool undoing) {
                               m_scenes.at(graph)->move(undoing ? before : after);
                               Q_EMIT sceneChanged();
                           });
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

void Workspace::reveal(NodeId id) {
    if (!model().has(id))
        return;
    const Node& node = model().node(id);
    if (BoxMaker(model(), node.graph).exists(BoxKey::of(id)))
        revealBox(node.graph, BoxKey::of(id));
    else
        reveal(node.outputs.front());
}

void Workspace::reveal(ValueId id) {
    if (!model().has(id))
        return;
    const GraphId home = model().value(id).graph;
    const BoxMaker maker(model(), home);
    if (maker.isInlined(id) && !model().uses(id).empty())
        revealBox(model().node(model().uses(id).front().node).graph, BoxKey::of(model().uses(id).front().node));
    else
        revealBox(home, maker.exists(BoxKey::sink(id)) ? BoxKey::sink(id) : maker.sourceOf(id));
}

void Workspace::revealOrigin(ValueId id, std::size_t axis) {
    if (!model().has(id))
        return;
    const Place place{id, Side::Part::Dimension, axis};
    const Origin origin = findOrigin(model(), shapes(), place);
    origin.node ? reveal(origin.node) : reveal(origin.place.value);
    Q_EMIT notice(shown(formatted("{} comes from {}.", textAt(shapes(), place), describe(model(), origin))), false);
}

void Workspace::revealBox(GraphId graph, BoxKey key) {
    enter(graph);
    if (!scene()) {
        m_awaitedBox = key;
    } else if (scene()->box(key)) {
        select({.boxes = {key}});
        Q_EMIT revealed(key);
    }
}

} // namespace graft
