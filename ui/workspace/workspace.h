#pragma once

#include "core/document/run_controller.h"
#include "core/ops/declared_ops.h"
#include "ui/scene/marks.h"

namespace graft {

/// One tab: a document, the graph in view, the selection and the run. The canvas and all panels show this and act on
/// it.
class Workspace : public QObject {
    Q_OBJECT

public:
    Workspace(LoadedModel loaded, Scene mainScene, QObject* parent = nullptr);

    Document& document() { return m_document; }
    RunController& run() { return m_run; }
    const Model& model() const { return m_document.model(); }
    const Shapes& shapes() const { return m_document.shapes(); }
    const Marks& marks() const { return m_marks; }

    /// Applies a command as one undo step. If it is refused, says why in a notice and returns nothing.
    /// `graph` is where the command's names are looked up, and `centre` where a new node goes.
    std::optional<CommandReport> perform(GraphId graph, std::string_view command, const Words& arguments,
                                         const Words& options = {}, std::optional<QPointF> centre = {});
    std::optional<CommandReport> perform(const Words& words, std::optional<QPointF> centre = {});
    /// With the node as the first argument.
    bool performOn(NodeId node, std::string_view command, Words arguments, const Words& options = {});
    bool performOn(ValueId value, std::string_view command, Words arguments, const Words& options = {});

    /// Catches up with ops that were declared since the last call.
    void followDeclarations();

    /// From the main graph to the one in view.
    const std::vector<GraphId>& trail() const { return m_trail; }
    GraphId graph() const { return m_trail.back(); }
    /// Null while the graph is being laid out.
    Scene* scene();
    Job& layoutJob() { return m_layout; }
    void enter(GraphId graph);
    void leave();
    /// Lays the graph in view out afresh, as an undo step.
    void tidy();
    /// Makes an undo step of boxes that have been moved from `before` to where they are.
    void recordMove(const Scene::Places& before);

    const Selection& selection() const { return m_marks.selection; }
    void select(Selection selection);
    void hover(EdgeRef edge);
    /// Goes to the graph that holds it, selects it and brings it into view.
    void reveal(NodeId id);
    void reveal(ValueId id);
    /// The same for the node or input that gave a value one of its dimensions, which a notice names.
    void revealOrigin(ValueId id, std::size_t axis);

Q_SIGNALS:
    /// Another graph is in view, or its scene has arrived.
    void graphChanged();
    /// Boxes have come, gone or moved.
    void sceneChanged();
    void marksChanged();
    void selectionChanged();
    void opsDeclared();
    void revealed(graft::BoxKey key);
    /// The user asked to see the data of a weight, or of a value of the run.
    void valueRequested(graft::ValueId id);
    void notice(const QString& text, bool isRefusal);

private:
    void follow(const ChangeSet& changes);
    void followRun();
    void layOut(GraphId graph, bool asStep);
    void revealBox(GraphId graph, BoxKey key);
    void show(std::vector<GraphId> trail);

    Document m_document;
    RunController m_run;
    std::unordered_map<GraphId, std::shared_ptr<Scene>> m_scenes;
    std::vector<GraphId> m_trail;
    Marks m_marks;
    std::optional<QPointF> m_newNodeCentre;
    BoxKey m_awaitedBox;
    std::uint64_t m_declarations = declarationsRevision();
    Job m_layout;
};

} // namespace graft
