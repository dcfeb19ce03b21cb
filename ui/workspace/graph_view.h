#pragma once

#include "core/document/document.h"
#include "ui/scene/scene.h"
#include "ui/workspace/view_store.h"

#include <QTimer>

namespace graft {

/// Which graph of a document is in view, and its scene. It lays graphs out in the background, keeps their scenes up to
/// date through edits, and remembers the user's choices for the next time that the model is opened.
class GraphView : public QObject {
    Q_OBJECT

public:
    GraphView(Document& document, Scene mainScene, ViewState state);
    ~GraphView() override;

    /// The way from the main graph to the one in view.
    const std::vector<GraphId>& trail() const { return m_trail; }
    GraphId graph() const;
    /// Null while the graph is being laid out for the first time.
    Scene* scene() const { return sceneOf(graph()); }
    /// Null for a graph that has not been in view.
    Scene* sceneOf(GraphId graph) const;
    JobThread& layoutJob() { return m_layout; }

    void enter(GraphId graph);
    /// Goes one step back along the trail.
    void leave();

    /// Those of the graph in view.
    const ViewChoices& choices() { return m_state[graph()]; }
    /// Changes them, and lays the graph out anew. The box `kept` stays where it is on the screen.
    void rearrange(const std::function<void(ViewChoices&)>& change, BoxKey kept = {});
    /// Changes what is remembered of a graph, and leaves its scene alone.
    void remember(GraphId graph, const std::function<void(ViewChoices&)>& change);
    /// Lays a graph out anew: now if it is in view, and else when it comes into view.
    void refresh(GraphId graph);
    /// Calls `action` once the layout that is under way is shown, unless the user asks for another view first.
    void whenLaidOut(std::function<void()> action) { m_whenLaidOut = std::move(action); }

    /// Updates the scenes after an edit. A new node goes to `centre`, if that is given.
    void follow(const ChangeSet& changes, std::optional<QPointF> centre);

Q_SIGNALS:
    /// Just before another graph comes into view. The old one still has its selection.
    void leaving();
    /// Just before and just after the graph in view gets a new scene in place of an old one.
    void rearranging(graft::BoxKey kept);
    void rearranged();
    /// Another graph is in view, or its first scene has arrived.
    void graphChanged();
    /// Boxes have come, gone or moved.
    void sceneChanged();
    /// The canvas is to bring this box into sight.
    void revealed(graft::BoxKey key);
    void notice(const QString& text, bool isRefusal);

    // These four are for Highlights, which has to be right before anything is drawn.
    /// It follows leaving().
    void sceneLeft();
    /// Another scene is in view, or none. It stands before rearranged() or graphChanged().
    void sceneReplaced();
    /// It stands after those, when a layout has arrived.
    void sceneAnnounced();
    /// It stands before sceneChanged() or graphChanged(), after an edit.
    void sceneEdited();

private:
    const Model& model() const { return m_document.model(); }
    void show(std::vector<GraphId> trail);
    bool leavesUntidy(const ChangeSet& changes) const;
    void keepNewNodesInBlock(const ChangeSet& changes);
    bool mayMendIdiom(const ChangeSet& changes);
    void layOut(BoxKey kept = {});
    void adoptScene(GraphId graph, std::shared_ptr<Scene> fresh, BoxKey kept);
    void giveUpLayout(const std::exception& error);
    void save();

    Document& m_document;
    std::vector<GraphId> m_trail;
    std::unordered_map<GraphId, std::shared_ptr<Scene>> m_scenes;
    ViewState m_state;
    /// As the file has it. The view is stored in its names, since edits may yet be discarded.
    Model m_savedModel;
    QTimer m_saveDelay;
    bool m_hasToldOfFailure = false;
    /// The nodes and values of the edits that have touched an idiom.
    ChangeSet m_idiomEdits;
    std::function<void()> m_whenLaidOut;
    JobThread m_layout;
};

} // namespace graft
