#include "core/edit/editor.h"

namespace graft {
namespace {

/// The line is recorded with absolute paths, so that it means the same wherever it is replayed.
std::pair<Editor::Step, CommandReport> runAsStep(Model& model, const Words& typed,
                                                 std::function<const Shapes&()> shapes, const Progress& progress,
                                                 const TrialInputSource& trialInputs) {
    const Words words = withPaths(
        typed, [](const std::filesystem::path& path) { return path.empty() ? path : std::filesystem::absolute(path); });
    Transaction transaction(model);
    CommandReport report = runCommand(words, transaction, std::move(shapes), progress, trialInputs);
    return {{.line = joinWords(words), .edit = transaction.commit(), .outputs = outputsAfter(words)},
            std::move(report)};
}

} // namespace

Shapes Editor::ShapeWork::run(const Progress& progress) const {
    if (!shapes)
        return Shapes(model, {}, progress);
    Shapes updated = *shapes;
    updated.update(model, pending, progress);
    return updated;
}

Editor::Outcome Editor::apply(const Words& words, const Progress& progress) {
    const Model before = m_model;
    bool isCurrent = false;
    const auto shapesBefore = [&]() -> const Shapes& {
        if (!m_shapes || !std::exchange(isCurrent, true)) {
            m_shapes = ShapeWork{before, m_shapes, m_pending}.run(progress);
            m_pending = {};
            isCurrent = true;
        }
        return *m_shapes;
    };
    auto [step, report] = runAsStep(m_model, words, shapesBefore, progress, trialInputs);
    return record(std::move(step), std::move(report));
}

std::function<Editor::Prepared(const Progress&)> Editor::preparation(Words words) const {
    return [work = shapeWork(), blobMoves = m_blobMoves, words = std::move(words),
            trialInputs = trialInputs](const Progress& progress) {
        std::optional<Shapes> shapes;
        const auto shapesBefore = [&]() -> const Shapes& {
            return shapes ? *shapes : shapes.emplace(work.run(progress));
        };
        Model model = work.model;
        auto [step, report] = runAsStep(model, words, shapesBefore, progress, trialInputs);
        return Prepared{std::move(model), std::move(step), std::move(report), work.revision, blobMoves};
    };
}

std::optional<Editor::Outcome> Editor::adopt(Prepared prepared) {
    if (prepared.revision != m_revision || prepared.blobMoves != m_blobMoves)
        return std::nullopt;
    m_model = std::move(prepared.model);
    return record(std::move(prepared.step), std::move(prepared.report));
}

Editor::Outcome Editor::record(Step step, CommandReport report) {
    Outcome outcome{.report = std::move(report), .changed = !step.edit.empty()};
    if (outcome.changed) {
        outcome.changes = step.edit.changes(m_model);
        note(outcome.changes);
        push(std::move(step));
    }
    return outcome;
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
