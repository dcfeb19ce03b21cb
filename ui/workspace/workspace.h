#pragma once

#include "core/document/verifier.h"
#include "core/ops/declared_ops.h"
#include "ui/scene/marks.h"
#include "ui/workspace/colouring.h"
#include "ui/workspace/shown_value.h"
#include "ui/workspace/view_store.h"

#include <QTimer>

namespace graft {

/// One tab: a document, the graph in view, the selection and the run. The canvas and all panels show this and act on
/// it.
class Workspace : public QObject {
    Q_OBJECT

public:
    enum class Trace : std::uint8_t { None, Upstream, Downstream };

    Workspace(LoadedModel loaded, Scene mainScene, ViewState view, QObject* parent = nullptr);
    ~Workspace() override;

    Document& document() { return m_document; }
    RunController& run() { return m_run; }
    Verifier& verifier() { return m_verifier; }
    Comparer& comparer() { return m_comparer; }
    Profiling& profiling() { return m_profiling; }
    ShownValue& shownValue() { return m_shownValue; }
    /// Has the Values panel show it, and the run compute it if need be.
    void requestValue(ValueId id);
    Colouring colouring() const { return m_colouring; }
    void setColouring(Colouring colouring);
    /// The model's, unless the user has yet to give it one.
    std::filesystem::path userFolder() const;
    const Model& model() const { return m_document.model(); }
    const Shapes& shapes() const { return m_document.shapes(); }
    const Marks& marks() const { return m_marks; }

    /// Applies a command as one undo step. If it is refused, says why in a notice and returns nothing.
    /// `graph` is where the command's names are looked up, and `centre` where a new node goes.
    std::optional<CommandReport> perform(GraphId graph, std::string_view command, const Words& arguments,
                                         const Words& options = {}, std::optional<QPointF> centre = {});
    std::optional<CommandReport> perform(const Words& words, std::optional<QPointF> centre = {});
    /// The same in the background. `failed` stands in for the notice.
    void start(const Words& words, const std::function<void()>& done = {}, const JobThread::Failure& failed = {});
    /// Converts the model first, as a step of its own.
    void startAtOpset(const Words& words, int opset);
    /// For work that leaves the model alone. A failure becomes a notice.
    template <class Work, class Done>
    void inBackground(Work work, Done done) {
        if (m_errand.busy())
            Q_EMIT notice("Graft is still busy with the last export or search.", true);
        else
            m_errand.start(std::move(work), std::move(done),
                           [this](const std::exception& error) { Q_EMIT notice(error.what(), true); });
    }
    JobThread& errandJob() { return m_errand; }
    /// With the node as the first argument.
    bool performOn(NodeId node, std::string_view command, Words arguments, const Words& options = {});
    bool performOn(ValueId value, std::string_view command, Words arguments, const Words& options = {});

    /// Catches up with ops that were declared since the last call.
    void followDeclarations();

    /// From the main graph to the one in view.
    const std::vector<GraphId>& trail() const { return m_trail; }
    GraphId graph() const;
    /// Null while the graph is being laid out.
    Scene* scene();
    JobThread& layoutJob() { return m_layout; }
    void enter(GraphId graph);
    void leave();
    // These lay the graph in view out anew, in the background. The last four are undo steps.
    const ViewChoices& choices() { return m_view[graph()]; }
    void setFolded(GroupId id, bool folded);
    void setAllFolded(bool folded);
    void setHidesShapeArithmetic(bool hides);
    /// Only the nodes near the selection, added to those that are in focus already.
    void showNeighbourhood();
    void showWholeGraph();
    void tidy();
    void groupSelection(const std::string& name);
    /// Of the selected group, if it is the user's.
    void renameGroup(const std::string& name);
    void ungroup();
    std::optional<std::size_t> selectedUserGroup();

    void setViewpoint(const Viewpoint& viewpoint);
    /// Makes an undo step of boxes that have been moved from `before` to where they are.
    void recordMove(const Scene::Places& before);

    const Selection& selection() const { return m_marks.selection; }
    /// With those in selected groups, in file order.
    std::vector<NodeId> selectedNodes();
    void select(Selection selection);
    /// Those that lie in the graph in view, or if none does, in that of the first. Their groups unfold.
    void selectNodes(const std::vector<NodeId>& nodes);
    /// Dims all but what feeds the selection, or is fed by it.
    void trace(Trace direction);
    void hover(EdgeRef edge);
    /// Goes to the graph that holds it, selects it and brings it into view.
    void reveal(NodeId id);
    void reveal(ValueId id);
    void reveal(GroupId id);
    /// The same for the node or input that gave a value one of its dimensions, which a notice names.
    void revealOrigin(ValueId id, std::size_t axis);

Q_SIGNALS:
    /// Just before another graph comes into view.
    void leaving();
    /// Just before and after the graph in view gets a new scene. `kept` should not move on the screen.
    void rearranging(graft::BoxKey kept);
    void rearranged();
    /// Another graph is in view, or its scene has arrived.
    void graphChanged();
    /// Boxes have come, gone or moved.
    void sceneChanged();
    void marksChanged();
    void selectionChanged();
    void opsDeclared();
    /// Another model is to be shown beside this one.
    void openRequested(const std::filesystem::path& path);
    void revealed(graft::BoxKey key);
    /// The user asked to see the data of a weight, or of a value of the run.
    void valueRequested();
    void tintsChanged();
    void notice(const QString& text, bool isRefusal);
    /// With its notes, or why it failed.
    void performed(const QString& line, const QStringList& notes, bool failed);
    /// A command was refused that startAtOpset() could apply.
    void needsOpset(const graft::Words& words, int opset, const QString& message);

private:
    void follow(const ChangeSet& changes);
    void connectRun();
    void followRun(bool inGroup);
    void updateRunMarks();
    void updateTints();
    void showSelectedValue();
    std::vector<NodeId> foldedWith(NodeId id);
    void announce(const Words& words, const CommandReport& report);
    void refuse(const Words& words, const std::exception& error);
    void show(std::vector<GraphId> trail);

    void layOut(GraphId graph, BoxKey kept = {});
    void rearrange(const std::function<void(ViewChoices&)>& change, BoxKey kept = {});
    void rearrangeAsStep(std::string label, const std::function<void(ViewChoices&)>& change);
    std::vector<NodeId> nodesAtSelection(bool withProducer, bool withUsers);
    void updateMarks();
    void keepKeyOf(BoxKey key);
    void saveView();

    bool arriveAt(GraphId graph, std::function<void()> again);
    bool uncover(std::span<const BoxKey> keys, std::function<void()> again);
    void revealBox(BoxKey key);

    Document m_document;
    RunController m_run;
    Verifier m_verifier;
    Comparer m_comparer;
    Profiling m_profiling;
    ShownValue m_shownValue;
    Colouring m_colouring = Colouring::OpKind;
    Tints::OfNode m_tintOfNode;
    /// What is worth seeing of the node that the run stands at.
    ValueId m_runValue;
    std::unordered_map<GraphId, std::shared_ptr<Scene>> m_scenes;
    std::vector<GraphId> m_trail;
    Marks m_marks;
    std::optional<QPointF> m_newNodeCentre;
    ViewState m_view;
    /// As the file has it. The view is kept in its names, since edits may yet be discarded.
    Model m_savedModel;
    QTimer m_viewSaver;
    bool m_toldOfUnsavedView = false;
    std::function<void()> m_afterLayout;
    Trace m_trace = Trace::None;
    std::vector<NodeId> m_traceStart;
    ValueId m_traceValue;
    std::uint64_t m_declarations = declarationsRevision();
    JobThread m_layout;
    JobThread m_errand;
};

} // namespace graft
