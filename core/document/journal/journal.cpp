#include "core/document/journal/journal.h"

#include "core/document/journal/record_codec.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"

#include <QUuid>

namespace graft {
using namespace journal;

namespace {

/// The applied steps that changed the model.
auto modelSteps(const Editor& editor) {
    return std::span(editor.steps()).first(editor.appliedSteps()) |
           std::views::filter([](const Editor::Step& step) { return !step.changeView; });
}

QByteArray recordsLine(StepSerial step, StepSerial previous, const Model& model, const QByteArray& records) {
    const std::string numbers = formatted("{} {} {} ", step, previous, model.blobCount());
    return toLine({"records", QByteArray::fromStdString(numbers) + records.toBase64()});
}

} // namespace

Journal::Journal()
    : m_path(stateFolder("recovery") / (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".journal")),
      m_lock(lockOf(m_path)),
      m_file(m_path),
      m_kept(keptFolderOf(m_path)) {}

Journal::~Journal() {
    removeFilesOf(m_path);
}

bool Journal::isOpen() const {
    const std::scoped_lock guard(m_mutex);
    return m_file.isOpen();
}

void Journal::lock() {
    const std::scoped_lock guard(m_mutex);
    if (!m_lock.isLocked() && !m_lock.tryLock())
        fail("Cannot write {}.", lockOf(m_path).toStdString());
}

void Journal::follow(const Editor& editor, const SavedFile& saved) {
    if (!isOpen()) {
        start(editor, saved);
        return;
    }
    const Model& model = editor.model();
    const StepSerial step = currentStep(editor);
    appendOrClose([&] {
        const QByteArray weights = weightLines(model, {m_model.blobCount()});
        if (m_writtenSteps.contains(step))
            return weights + toLine({"at", QByteArray::number(static_cast<qulonglong>(step))});
        auto steps = modelSteps(editor);
        const Editor::Step& last = steps.back();
        return weights + stepLines(last, model, last.edit.changes(model));
    });
    m_model = model;
    m_step = step;
}

void Journal::start(const Editor& editor, const SavedFile& saved) {
    lock();
    // Takes a copy of the model back to how it was opened, and then forward again step by step.
    Model model = editor.model();
    auto steps = modelSteps(editor) | std::ranges::to<std::vector>();
    for (Editor::Step& step : steps | std::views::reverse)
        step.edit.toggle(model);

    m_places = {};
    PendingFile file(m_path, PendingFile::Kind::Private);
    file.write(toPayload({{"format", formatVersion}, {"model", pathText(saved.path)}}) + '\n');
    file.write(toLine({"saved", toPayload(toJson(saved))}));
    file.write(weightLines(model, {0}));
    file.write(recordsLine(asOpened, asOpened, model, encodeModel(model)));
    m_model = model;
    m_step = asOpened;
    m_writtenSteps = {asOpened};
    for (Editor::Step& step : steps) {
        const ChangeSet changes = step.edit.toggle(model);
        file.write(stepLines(step, model, changes));
        m_model = model;
        m_step = step.serial;
    }
    file.commit();
    m_model = editor.model();

    const std::scoped_lock guard(m_mutex);
    if (!m_file.open(QIODevice::Append | QIODevice::Unbuffered))
        fail("Cannot write {}: {}.", m_path.string(), m_file.errorString().toStdString());
}

QByteArray Journal::weightLines(const Model& model, BlobId first) {
    if (first.index >= model.blobCount())
        return {};
    m_kept.keep(model, first);
    return toLine({"weights", toPayload(m_places.describe(model, first, m_kept))});
}

QByteArray Journal::stepLines(const Editor::Step& step, const Model& after, const ChangeSet& changes) {
    m_writtenSteps.insert(step.serial);
    const std::string command = formatted("{} {} {}", step.serial, m_step, step.line);
    return toLine({"do", QByteArray::fromStdString(command)}) +
           recordsLine(step.serial, m_step, after, encodeChanges(m_model, after, changes));
}

void Journal::addSave(const Model& model, const SavedFile& saved) {
    if (isOpen()) {
        appendOrClose([&] { return weightLines(model, {0}) + toLine({"saved", toPayload(toJson(saved))}); });
        m_model = model;
    } else {
        // What a journal that failed has left is older than the file.
        m_file.remove();
    }
    m_kept.dropUnused(model);
}

void Journal::keepWeights(const Model& model, BlobId first) {
    try {
        lock();
        m_kept.keep(model, first);
    } catch (const Error&) {
        return;
    }
}

void Journal::announceSave(const SavedFile& saved) {
    const std::scoped_lock guard(m_mutex);
    const QByteArray line = toLine({"saving", toPayload(toJson(saved))});
    if (m_file.isOpen() && m_file.write(line) != line.size())
        m_file.close();
}

void Journal::appendOrClose(const std::function<QByteArray()>& makeLines) {
    try {
        const QByteArray lines = makeLines();
        const std::scoped_lock guard(m_mutex);
        if (m_file.write(lines) != lines.size())
            fail("Cannot write {}: {}.", m_path.string(), m_file.errorString().toStdString());
    } catch (const Error&) {
        const std::scoped_lock guard(m_mutex);
        m_file.close();
        throw;
    }
}

} // namespace graft
