#include "app/serve/served_model.h"

#include "app/serve/edit_request.h"
#include "core/document/journal/entries.h"
#include "core/document/journal/journal.h"
#include "core/document/journal/recovery.h"
#include "core/io/state_folder.h"

#include <QScopedValueRollback>

namespace graft::serve {
namespace fs = std::filesystem;
namespace {

struct ServerOpening {
    LoadedModel loaded;
    /// Set if the model came from the journal of an earlier process.
    std::optional<Recovery> recovery;
};

ServerOpening openOrRecover(const Fields& fields, const RuntimeFactory& runtimes, const Progress& progress) {
    std::optional<Recovery> recovery;
    if (fields.has("journal") && fields.path("journal").extension() == ".journal")
        recovery = recoveryAt(stateFolder("recovery") / fields.path("journal").filename());
    if (!recovery)
        return {loadModel(fields.path("path"), runtimes, progress)};
    LoadedModel loaded = recovery->load(runtimes, progress);
    // The client holds ids, which only a journal keeps. So there is one even if all edits are saved.
    if (!loaded.journal->isOpen())
        loaded.journal->follow(loaded.editor, loaded.file);
    return {std::move(loaded), std::move(recovery)};
}

} // namespace

ServedModel::ServedModel(ServerParts& parts, JobThread& background, SharedWindow* window)
    : m_parts(parts), m_background(background), m_window(window) {}

Document& ServedModel::document() const {
    if (!m_document)
        fail("No model is open. The first request must be \"open\".");
    return *m_document;
}

void ServedModel::open(const Fields& fields, const Responder& responder) {
    if (m_document)
        fail("A model is open already, and a server holds only one.");
    const auto load = [this, fields, runtimes = m_parts.session.jobContext().runtimes](const Progress& progress) {
        return openOrRecover(fields, runtimes, m_parts.channel.stage("Opening", progress.stop));
    };
    const auto takeOver = [this, responder](ServerOpening opening) {
        m_journal = opening.loaded.journal;
        m_openedFile = opening.loaded.file;
        for (const std::string& warning : std::exchange(opening.loaded.warnings, {}))
            m_parts.channel.takeMessage(warning);
        const auto recovery = std::make_shared<std::optional<Recovery>>(std::move(opening.recovery));
        const auto finish = [this, responder, recovery](Document& document) {
            adopt(document);
            const std::optional<Recovery> earlier = std::exchange(*recovery, std::nullopt);
            if (earlier)
                earlier->discard();
            responder.succeed({{"journal", pathText(m_journal->path())},
                               {"is_recovered", earlier.has_value()},
                               {"file", journal::toJson(m_openedFile.path, m_openedFile.stamp)}});
        };
        if (m_window) {
            m_window->open(std::move(opening.loaded), finish, responder.fail);
            return;
        }
        m_ownDocument = std::make_unique<Document>(std::move(opening.loaded));
        finish(*m_ownDocument);
    };
    m_background.start(load, takeOver, responder.fail);
}

void ServedModel::adopt(Document& document) {
    m_document = &document;
    m_newestStep = currentStep(document.editor());
    connect(&document, &Document::changed, this, &ServedModel::noteChange);
    connect(&document, &Document::saved, this,
            [this] { m_hasWindowEdits = m_hasWindowEdits && m_document->isModified(); });
    connect(&document, &Document::backgroundWorkFailed, this,
            [this](const QString& message) { m_parts.channel.takeMessage(message.toStdString()); });
    // Queued, since a job tells that it is idle before it hands over its result.
    for (JobThread* job : {&document.commandJob(), &document.saveJob()})
        connect(job, &JobThread::busyChanged, this, [this] { onIdle(); }, Qt::QueuedConnection);
}

void ServedModel::noteChange() {
    if (!m_isClientEditing)
        m_hasWindowEdits = true;
    const StepSerial known = m_newestStep;
    for (const Editor::Step& step : m_document->editor().steps() | std::views::reverse) {
        if (step.changeView)
            continue;
        if (step.serial <= known)
            break;
        m_newestStep = std::max(m_newestStep, step.serial);
        if (!m_isClientEditing)
            m_windowSteps.insert(step.serial);
    }
    // Only once, so that the pipe does not fill while the client reads nothing.
    if (!std::exchange(m_hasToldOfChange, true))
        m_parts.channel.send({{"changed", true}});
}

bool ServedModel::isBusy() const {
    return m_document && (m_document->commandJob().busy() || m_document->saveJob().busy());
}

QJsonObject ServedModel::stateJson() {
    m_hasToldOfChange = false;
    if (!m_document)
        return {};
    return {{"path", pathText(m_document->path())},
            {"step", static_cast<qint64>(currentStep(m_document->editor()))},
            {"revision", static_cast<qint64>(m_document->editor().revision())},
            {"is_modified", m_document->isModified()}};
}

void ServedModel::edit(const Fields& fields, const Responder& responder) {
    Document& edited = document();
    const auto reply = std::make_shared<QJsonObject>();
    const Editor::Script script = editScript(m_parts, fields, reply);
    // The user may edit in the window meanwhile. So these are read when the job ends, just before its steps are
    // adopted.
    const auto wasVerifying = std::make_shared<bool>(false);
    const QMetaObject::Connection watching =
        connect(&edited.commandJob(), &JobThread::busyChanged, this, [this, wasVerifying] {
            m_isClientEditing = !m_document->commandJob().busy();
            *wasVerifying = m_window && m_window->isVerifying();
        });
    const auto endEditing = [this, watching] {
        disconnect(watching);
        m_isClientEditing = false;
    };
    const auto succeed = [this, responder, reply, wasVerifying, endEditing](const CommandReport&) {
        endEditing();
        // The edit has been verified as the client asked, and the window must not undo it on other terms.
        if (m_window && !*wasVerifying)
            m_window->stopVerifying();
        responder.succeed(*reply);
    };
    edited.applyInBackground(script, succeed, [responder, endEditing](const std::exception& error) {
        endEditing();
        responder.fail(error);
    });
    responder.setCancel([&edited] { edited.commandJob().cancel(); });
}

std::size_t ServedModel::stepsUpTo(StepSerial serial) const {
    if (serial == asOpened)
        return 0;
    const std::vector<Editor::Step>& steps = document().editor().steps();
    const auto found = std::ranges::find(steps, serial, &Editor::Step::serial);
    if (found == steps.end())
        fail("The history has no step {}. It may have been undone, and replaced by another edit.", serial);
    return static_cast<std::size_t>(found - steps.begin()) + 1;
}

void ServedModel::verify(const Fields& fields, const Responder& responder) {
    const Editor& editor = document().editor();
    const std::size_t first = std::min(stepsUpTo(fields.number("after")), editor.appliedSteps());
    m_background.start(verifyWork(m_parts, fields, editor, first), responder.succeed, responder.fail);
}

void ServedModel::history(const Fields&, const Responder& responder) {
    const Editor& editor = document().editor();
    QJsonArray steps;
    for (const auto& [place, step] : std::views::enumerate(editor.steps()))
        if (!step.changeView)
            steps.append(QJsonObject{{"step", static_cast<qint64>(step.serial)},
                                     {"line", json(step.line)},
                                     {"is_from_window", m_windowSteps.contains(step.serial)},
                                     {"is_applied", std::cmp_less(place, editor.appliedSteps())}});
    responder.succeed({{"steps", steps}});
}

void ServedModel::goToStep(const Fields& fields, const Responder& responder) {
    {
        const QScopedValueRollback editing(m_isClientEditing, true);
        document().goToStep(stepsUpTo(fields.number("step")));
    }
    responder.succeed({});
}

void ServedModel::save(const Fields& fields, const Responder& responder) {
    Document& saved = document();
    const fs::path target = fields.path("path");
    // Deleting it ends all three connections.
    auto* listener = new QObject(this);
    const auto stopListening = [&saved, listener] {
        saved.disconnect(listener);
        listener->deleteLater();
    };
    connect(&saved.saveJob(), &JobThread::progressed, listener,
            [progress = m_parts.channel.stage("Saving", {})](double fraction) { progress.report(fraction); });
    connect(&saved, &Document::saved, listener,
            [responder, stopListening](const QString& missingWeights, const QString& unusedDataFiles) {
                stopListening();
                responder.succeed({{"missing_weights", missingWeights}, {"unused_data_files", unusedDataFiles}});
            });
    connect(&saved, &Document::saveFailed, listener, [responder, stopListening](const QString& message) {
        stopListening();
        responder.fail(Error(message.toStdString()));
    });
    responder.setCancel([&saved] { saved.saveJob().cancel(); });
    saved.save(target);
}

void ServedModel::show(const Fields& fields, const Responder& responder) {
    if (!m_window || !m_document)
        fail("Only a server that was started with --window, and has opened a model, can show it.");
    const bool waits = fields.flag("wait");
    m_window->show();
    if (!waits) {
        responder.succeed({});
        return;
    }
    // The user works in the window meanwhile, so a warning belongs there.
    m_parts.channel.setClientWaiting(false);
    m_window->onClosed = [responder] { responder.succeed({}); };
    responder.setCancel([this, responder] {
        m_window->onClosed = nullptr;
        responder.fail(Cancelled());
    });
}

void ServedModel::keep(const Fields&, const Responder& responder) {
    const Document& kept = document();
    if (!kept.isJournalled())
        fail("The edits cannot be kept in {}, which the window needs. Save the model first.",
             m_journal->path().string());
    if (!m_journal->isOpen()) {
        SavedFile file{kept.path(), m_openedFile.stamp, currentStep(kept.editor())};
        // The stamp that the document expects has changed if it was saved.
        if (std::error_code absent; !kept.foreignStamp() && fs::exists(kept.path(), absent))
            file.stamp = SourceFile(kept.path()).stamp();
        m_journal->follow(kept.editor(), file);
    }
    responder.succeed({});
}

void ServedModel::close(const Fields&, const Responder& responder) {
    m_isClosed = true;
    responder.succeed({{"keeps_window_edits", m_hasWindowEdits && m_document->isModified()}});
}

void ServedModel::removeClosedJournal() {
    if (!m_isClosed || !m_document || (m_hasWindowEdits && m_document->isModified()))
        return;
    journal::removeFilesOf(m_journal->path());
    QFile::remove(journal::lockOf(m_journal->path()));
}

Model ServedModel::original() const {
    const Editor& editor = document().editor();
    Model model = editor.model();
    for (Editor::Step step : std::span(editor.steps()).first(editor.appliedSteps()) | std::views::reverse)
        if (!step.changeView)
            step.edit.toggle(model);
    return model;
}

} // namespace graft::serve
