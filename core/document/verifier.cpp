#include "core/document/verifier.h"

namespace graft {

Verifier::Verifier(Document& document, std::function<InputSpec()> inputs)
    : m_document(document), m_inputs(std::move(inputs)) {
    m_newestSeen = document.editor().steps().empty() ? 0 : document.editor().steps().back().serial;
    connect(&document, &Document::changed, this, &Verifier::followHistory);
}

void Verifier::followHistory() {
    const Editor& editor = m_document.editor();
    if (editor.appliedSteps() == 0 || editor.steps()[editor.appliedSteps() - 1].serial <= m_newestSeen)
        return;
    const Editor::Step& step = editor.steps()[editor.appliedSteps() - 1];
    m_newestSeen = step.serial;
    if (step.outputs == Outputs::Kept && !m_document.isLarge())
        enqueue(editor.appliedSteps() - 1, false);
}

void Verifier::verifyAll() {
    if (m_document.editor().canUndo())
        enqueue(0, true);
}

void Verifier::enqueue(std::size_t first, bool wasAskedFor) {
    const Editor& editor = m_document.editor();
    VerifyOptions options{m_inputs()};
    // Files are for the inputs as they are now, which an edit may have changed.
    if (first == 0 && editor.appliedSteps() > 1)
        options.inputs = {.dims = options.inputs.dims, .seed = options.inputs.seed};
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
        Q_EMIT changed();
        Q_EMIT finished(verification, task.wasAskedFor);
    };
    m_job.start(m_queue.front().work, finish,
                [finish](const std::exception& error) { finish({Verification::Result::Untested, error.what()}); });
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
