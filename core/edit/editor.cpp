#include "core/edit/editor.h"

namespace graft {

Shapes Editor::ShapeWork::run(const Progress& progress) const {
    if (!shapes)
        return Shapes(model, {}, progress);
    Shapes updated = *shapes;
    updated.update(model, pending, progress);
    return updated;
}

Editor::Outcome Editor::apply(const Words& words) {
    const Model before = m_model;
    const auto shapesBefore = [&]() -> const Shapes& {
        Shapes& current = m_shapes.emplace(ShapeWork{before, m_shapes, m_pending}.run());
        m_pending = {};
        return current;
    };
    Transaction transaction(m_model);
    Outcome outcome{.report = runCommand(words, transaction, shapesBefore)};
    Edit edit = transaction.commit();
    outcome.changed = !edit.empty();
    if (outcome.changed) {
        outcome.changes = edit.changes(m_model);
        note(outcome.changes);
        push({.line = joinWords(words), .edit = std::move(edit)});
    }
    return outcome;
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
}

} // namespace graft
