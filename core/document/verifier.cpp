#include "core/document/verifier.h"

namespace graft {
namespace {

std::size_t stepsBefore(const Editor& editor, std::uint64_t serial) {
    return std::ranges::find(editor.steps(), serial, &Editor::Step::serial) - editor.steps().begin();
}

} // namespace

Verifier::Verifier(Document& document) : m_document(document) {
    m_newestSeen = document.editor().steps().empty() ? 0 : document.editor().steps().back().serial;
    connect(&document, &Document::changed, this, &Verifier::followHistory);
}

void Verifier::followHistory() {
    const Editor& editor = m_document.editor();
    // A recipe adds several steps at once. A step that is redone has been seen before.
    const auto applied = std::span(editor.steps()).first(editor.appliedSteps());
    const auto firstNew = std::ranges::upper_bound(applied, m_newestSeen, {}, &Editor::Step::serial);
    const std::span<const Editor::Step> added(firstNew, applied.end());
    if (added.empty())
        return;
    m_newestSeen = added.back().serial;
    if (std::ranges::any_of(added, keepsOutputs, &Editor::Step::outputs))
        enqueue(applied.size() - added.size(), false);
}

void Verifier::verifyAll() {
    if (m_document.editor().canUndo())
        enqueue(0, true);
}

void Verifier::enqueue(std::size_t first, bool wasAskedFor) {
    const Editor& editor = m_document.editor();
    VerifyOptions options{.inputs = m_document.trialInputs(), .isStrict = wasAskedFor};
    m_queue.push_back({editor.steps()[editor.appliedSteps() - 1].serial, wasAskedFor,
                       verificationOf(editor, first, std::move(options))});
    if (m_queue.size() == 1)
        startNext();
    Q_EMIT changed();
}

void Verifier::startNext() {
    const auto finish = [this](const Verification& verification) {
        const Task task = std::move(m_queue.front());
        m_queue.pop_front();
        m_results[verification.serial != 0 ? verification.serial : task.serial] = verification;
        if (!m_queue.empty())
            startNext();
        const bool refuses = !task.wasAskedFor && canRefuse(verification);
        if (refuses)
            m_document.goToStep(stepsBefore(m_document.editor(), verification.serial));
        Q_EMIT changed();
        Q_EMIT finished(verification, task.wasAskedFor);
        if (refuses)
            Q_EMIT refused(verification);
    };
    m_job.start(m_queue.front().work, finish,
                [finish](const std::exception& error) { finish({Verification::Result::Untested, error.what()}); });
}

/// Only the latest edit is taken back, since the user would lose those that came after it.
bool Verifier::canRefuse(const Verification& verification) const {
    const Editor& editor = m_document.editor();
    if (verification.result != Verification::Result::Failed || currentStep(editor) != verification.serial)
        return false;
    // The sizes of several inputs are set one after the other, and in between the model need not run.
    const Editor::Step& step = editor.steps()[stepsBefore(editor, verification.serial)];
    return !verification.isBroken || step.outputs != Outputs::KeptWhereInputsFit;
}

void Verifier::stop() {
    m_job.abandon();
    m_queue.clear();
    Q_EMIT changed();
}

const Verification* Verifier::resultOf(std::uint64_t serial) const {
    const auto found = m_results.find(serial);
    return found == m_results.end() ? nullptr : &found->second;
}

bool Verifier::isWaitingOn(std::uint64_t serial) const {
    return std::ranges::contains(m_queue, serial, &Task::serial);
}

} // namespace graft
