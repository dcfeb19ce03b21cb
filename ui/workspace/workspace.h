#pragma once

#include "core/document/evaluating.h"
#include "core/document/tryout.h"
#include "core/document/verifier.h"
#include "core/ops/declared_ops.h"
#include "ui/workspace/command_runner.h"
#include "ui/workspace/highlights.h"
#include "ui/workspace/run_follower.h"
#include "ui/workspace/shown_value.h"

namespace graft {

/// One tab: a document and all that the window keeps about it. The canvas and the panels show its parts and act on
/// them. It only holds those parts and connects them.
class Workspace : public QObject {
    Q_OBJECT

public:
    Workspace(LoadedModel loaded, Scene mainScene, ViewState view);

    Document& document() { return m_document; }
    CommandRunner& commands() { return m_commands; }
    Verifier& verifier() { return m_verifier; }
    RunSetup& runSetup() { return m_runSetup; }
    RunController& run() { return m_run; }
    Comparer& comparer() { return m_comparer; }
    Profiling& profiling() { return m_profiling; }
    Placing& placing() { return m_placing; }
    Tryout& tryout() { return m_tryout; }
    Evaluating& evaluating() { return m_evaluating; }
    Optimizing& optimizing() { return m_optimizing; }
    ShownValue& shownValue() { return m_shownValue; }
    GraphView& view() { return m_view; }
    Highlights& highlights() { return m_highlights; }
    RunFollower& runFollower() { return m_runFollower; }

    // What nearly every panel reads of those.
    const Model& model() const { return m_document.model(); }
    const Shapes& shapes() const { return m_document.shapes(); }
    GraphId graph() const { return m_view.graph(); }
    Scene* scene() const { return m_view.scene(); }
    const Selection& selection() const { return m_highlights.selection(); }
    std::vector<NodeId> selectedNodes() const { return m_highlights.selectedNodes(); }

    /// Where file dialogs start: the model's folder, unless the user has yet to give the model one.
    std::filesystem::path userFolder() const;
    /// Catches up with ops that were declared since the last call.
    void followDeclarations();

    /// For work that leaves the model alone, such as an export or a search. A failure becomes a notice.
    template <class Work, class Done>
    void inBackground(Work work, Done done) {
        if (m_sideJob.busy())
            Q_EMIT notice("Graft is still busy with the last export or search.", true);
        else
            m_sideJob.start(std::move(work), std::move(done),
                            [this](const std::exception& error) { Q_EMIT notice(error.what(), true); });
    }
    JobThread& sideJob() { return m_sideJob; }

Q_SIGNALS:
    /// A line for the user. An empty one takes the last away.
    void notice(const QString& text, bool isRefusal);
    void opsDeclared();
    /// The user wants to try other sizes than these, which are written as they would be typed.
    void sizesRequested(const QString& sizes);
    /// Another model is to be shown beside this one.
    void openRequested(const std::filesystem::path& path);

private:
    void collectNotices();
    void revealAddedNodes(const CommandReport& report);

    Document m_document;
    CommandRunner m_commands;
    RunSetup m_runSetup;
    RunController m_run;
    Verifier m_verifier;
    Comparer m_comparer;
    Profiling m_profiling;
    Placing m_placing;
    Tryout m_tryout;
    Evaluating m_evaluating;
    Optimizing m_optimizing;
    ShownValue m_shownValue;
    GraphView m_view;
    Highlights m_highlights;
    RunFollower m_runFollower;
    /// The revision of the declared ops that the document has been brought up to.
    std::uint64_t m_declarations = declarationsRevision();
    JobThread m_sideJob;
};

} // namespace graft
