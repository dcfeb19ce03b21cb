#include "core/edit/editor.h"

namespace graft {

Editor::Script scriptOf(Words words) {
    return [words = std::move(words)](Editor& editor, const Progress& progress) {
        return editor.apply(words, progress).report;
    };
}

Shapes Editor::ShapeWork::run(const Progress& progress) const {
    if (!shapes)
        return Shapes(model, {}, progress);
    Shapes updated = *shapes;
    updated.update(model, pending, progress);
    return updated;
}

Editor::Outcome Editor::apply(const Words& typed, const Progress& progress) {
    // The line is recorded with absolute paths, so that it means the same wherever it is replayed.
    const Words words = withPaths(
        typed, [](const std::filesystem::path& path) { return path.empty() ? path : std::filesystem::absolute(path); });
    // Shapes are brought up to date only if the command asks for them, and then for the model as it was before.
    const Model before = m_model;
    bool areShapesCurrent = false;
    const auto shapesBefore = [&]() -> const Shapes& {
        if (!m_shapes || !areShapesCurrent) {
            m_shapes = ShapeWork{before, m_shapes, m_pending}.run(progress);
            m_pending = {};
            areShapesCurrent = true;
        }
        return *m_shapes;
    };

    Transaction transaction(m_model);
    Outcome outcome;
    outcome.report = runCommand(words, {{transaction, m_model, shapesBefore, progress}, m_runtimes, trialInputs});
    Step step{.line = joinWords(words), .edit = transaction.commit(), .outputs = outputsAfter(words)};
    outcome.changed = !step.edit.empty();
    if (outcome.changed) {
        outcome.changes = step.edit.changes(m_model);
        note(outcome.changes);
        push(std::move(step));
    }
    return outcome;
}

void Editor::applyMade(const Words& words, const Model& made) {
    Transaction transaction(m_model);
    transaction.takeOver(made);
    Step step{.line = joinWords(words), .edit = transaction.commit(), .outputs = outputsAfter(words)};
    note(step.edit.changes(m_model));
    push(std::move(step));
}

std::function<Editor::Prepared(const Progress&)> Editor::preparation(Script script) const {
    Editor snapshot(m_model, m_runtimes);
    snapshot.trialInputs = trialInputs;
    snapshot.m_shapes = m_shapes;
    snapshot.m_pending = m_pending;
    snapshot.m_allChanges.emplace();
    return [snapshot = std::move(snapshot), script = std::move(script), revision = m_revision,
            blobMoves = m_blobMoves](const Progress& progress) {
        Editor editor = snapshot;
        CommandReport report = script(editor, progress);
        return Prepared{.model = std::move(editor.m_model),
                        .steps = std::move(editor.m_steps),
                        .changes = std::move(editor.m_allChanges).value_or(ChangeSet()),
                        .report = std::move(report),
                        .revision = revision,
                        .blobMoves = blobMoves};
    };
}

std::optional<Editor::Outcome> Editor::adopt(Prepared prepared) {
    if (prepared.revision != m_revision || prepared.blobMoves != m_blobMoves)
        return std::nullopt;
    m_model = std::move(prepared.model);
    const bool hasChanged = !prepared.steps.empty();
    if (hasChanged)
        note(prepared.changes);
    for (Step& step : prepared.steps)
        push(std::move(step));
    return Outcome{std::move(prepared.changes), std::move(prepared.report), hasChanged};
}

void Editor::putBack(std::string line, std::uint64_t serial, Records records) {
    const Command* command = findCommand(line.substr(0, line.find(' ')));
    Step step{.line = std::move(line),
              .edit = Edit::putBack(m_model, std::move(records)),
              .outputs = command ? command->outputs : Outputs::MayChange};
    note(step.edit.changes(m_model));
    // The step keeps the serial that it had, since the journal says by that which step the file holds.
    m_serial = serial - 1;
    push(std::move(step));
}

void Editor::addViewStep(std::string label, std::function<void(bool)> changeView) {
    push({.line = std::move(label), .changeView = std::move(changeView)});
}

void Editor::push(Step step) {
    m_steps.resize(m_applied++);
    step.serial = ++m_serial;
    m_steps.push_back(std::move(step));
}

ChangeSet Editor::undo() {
    return canUndo() ? toggle(m_steps[--m_applied], true) : ChangeSet();
}

ChangeSet Editor::redo() {
    return canRedo() ? toggle(m_steps[m_applied++], false) : ChangeSet();
}

ChangeSet Editor::toggle(Step& step, bool undoing) {
    if (step.changeView) {
        step.changeView(undoing);
        return {};
    }
    ChangeSet changes = step.edit.toggle(m_model);
    note(changes);
    return changes;
}

void Editor::note(const ChangeSet& changes) {
    ++m_revision;
    if (m_shapes)
        m_pending.add(changes);
    if (m_allChanges)
        m_allChanges->add(changes);
}

const Shapes& Editor::shapes() {
    Shapes& current = m_shapes.emplace(shapeWork().run());
    m_pending = {};
    return current;
}

void Editor::adoptShapes(Shapes shapes, std::uint64_t revision) {
    if (revision != m_revision)
        return;
    m_shapes = std::move(shapes);
    m_pending = {};
}

void Editor::moveBlobs(const std::vector<std::pair<BlobId, Blob>>& moved) {
    for (const auto& [id, blob] : moved)
        m_model.moveBlob(id, blob);
    ++m_blobMoves;
}

} // namespace graft
