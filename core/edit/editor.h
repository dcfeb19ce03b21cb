#pragma once

#include "core/edit/command_line.h"

namespace graft {

/// A model with its unlimited history of commands, and shapes that follow it on demand.
class Editor {
public:
    struct Step {
        /// The command as a recipe line, or the label of a step of the view.
        std::string line;
        /// Rises with each step, so it tells a step from one that later took its place.
        std::uint64_t serial = 0;
        Edit edit;
        /// Set for a step that changes only the view. Called with true to undo it and false to redo it.
        std::function<void(bool)> changeView;
        Outputs outputs = Outputs::MayChange;
    };

    struct Outcome {
        ChangeSet changes;
        CommandReport report;
        bool changed = false;
    };

    /// What it takes to bring the shapes up to date, on any thread.
    struct ShapeWork {
        Model model;
        std::optional<Shapes> shapes;
        ChangeSet pending;
        std::uint64_t revision = 0;

        Shapes run(const Progress& progress = {}) const;
    };

    /// Commands that have been applied to a snapshot.
    struct Prepared {
        Model model;
        std::vector<Step> steps;
        ChangeSet changes;
        CommandReport report;
        std::uint64_t revision = 0;
        std::uint64_t blobMoves = 0;
    };

    /// Applies any number of commands to an editor, and returns what they have to tell.
    using Script = std::function<CommandReport(Editor&, const Progress&)>;

    /// `runtimes` are for commands that run the model.
    Editor(Model model, RuntimeFactory runtimes) : m_model(std::move(model)), m_runtimes(std::move(runtimes)) {}

    /// For commands that run the model to measure it. If it is empty, they make inputs up.
    TrialInputSource trialInputs;

    const Model& model() const { return m_model; }
    const RuntimeFactory& runtimes() const { return m_runtimes; }
    /// Rises with every change of the model.
    std::uint64_t revision() const { return m_revision; }

    /// One undo step, or if it throws or changes nothing, none.
    Outcome apply(const Words& typed, const Progress& progress = {});
    /// The same for a command whose result is at hand: `made` is a copy of the model as it is now, edited further.
    void applyMade(const Words& words, const Model& made);
    /// Work for any thread, which runs the script on a snapshot.
    std::function<Prepared(const Progress&)> preparation(Script script) const;
    /// Takes the steps over. Gives nothing, and changes nothing, if the model has moved on since the snapshot.
    std::optional<Outcome> adopt(Prepared prepared);

    /// Makes a step again from the records that it left in the model, without running its command.
    void putBack(std::string line, std::uint64_t serial, Records records);

    /// Records a change of the view that has already been made.
    void addViewStep(std::string label, std::function<void(bool)> changeView);
    bool canUndo() const { return m_applied > 0; }
    bool canRedo() const { return m_applied < m_steps.size(); }
    ChangeSet undo();
    ChangeSet redo();
    /// Those past appliedSteps() have been undone.
    const std::vector<Step>& steps() const { return m_steps; }
    std::size_t appliedSteps() const { return m_applied; }

    const Shapes& shapes();
    ShapeWork shapeWork() const { return {m_model, m_shapes, m_pending, m_revision}; }
    /// Takes the result of a ShapeWork, unless the model has moved on.
    void adoptShapes(Shapes shapes, std::uint64_t revision);

    /// After a save: reads the weights from where they now lie.
    void moveBlobs(const std::vector<std::pair<BlobId, Blob>>& moved);

private:
    void push(Step step);
    ChangeSet toggle(Step& step, bool undoing);
    void note(const ChangeSet& changes);

    Model m_model;
    RuntimeFactory m_runtimes;
    std::vector<Step> m_steps;
    std::size_t m_applied = 0;
    std::uint64_t m_revision = 0;
    std::uint64_t m_serial = 0;
    std::uint64_t m_blobMoves = 0;
    std::optional<Shapes> m_shapes;
    /// What the shapes have yet to follow.
    ChangeSet m_pending;
    /// Only a snapshot has this: all that was changed in it.
    std::optional<ChangeSet> m_allChanges;
};

/// The script of one command.
Editor::Script scriptOf(Words words);

} // namespace graft
