#pragma once

#include "app/serve/call.h"
#include "app/serve/shared_window.h"

namespace graft::serve {

/// How a request ends. Exactly one of the two functions is called, on the main thread.
struct Responder {
    std::function<void(QJsonObject)> succeed;
    JobThread::Failure fail;
    /// A request that goes on in the background says with this how it is stopped.
    std::function<void(std::function<void()>)> setCancel;
};

/// The document that the server holds, and the requests that change it. A request that throws has not begun.
class ServedModel final : public QObject {
public:
    /// `window` may be null.
    ServedModel(ServerParts& parts, JobThread& background, SharedWindow* window);

    void open(const Fields& fields, const Responder& responder);
    void edit(const Fields& fields, const Responder& responder);
    void verify(const Fields& fields, const Responder& responder);
    void history(const Fields& fields, const Responder& responder);
    void goToStep(const Fields& fields, const Responder& responder);
    void save(const Fields& fields, const Responder& responder);
    void show(const Fields& fields, const Responder& responder);
    /// Makes sure that the journal holds the model, so that another process can take it over.
    void keep(const Fields& fields, const Responder& responder);
    /// Has the journal go with the process, unless it holds unsaved edits that were made in the window.
    void close(const Fields& fields, const Responder& responder);

    bool isOpen() const { return m_document != nullptr; }
    /// Throws if no model is open.
    Document& document() const;
    Model original() const;
    /// What each reply tells of the document.
    QJsonObject stateJson();
    /// Whether an edit or a save is under way, which the user may have started in the window.
    bool isBusy() const;
    /// Is called whenever that may have ended.
    std::function<void()> onIdle;
    /// To be called just before the process ends.
    void removeClosedJournal();

private:
    void adopt(Document& document);
    std::size_t stepsUpTo(StepSerial serial) const;
    void noteChange();

    ServerParts& m_parts;
    JobThread& m_background;
    SharedWindow* m_window;
    /// Null if the window owns the document.
    std::unique_ptr<Document> m_ownDocument;
    Document* m_document = nullptr;
    std::shared_ptr<Journal> m_journal;
    SavedFile m_openedFile;

    /// The change that the document is telling of comes from the client.
    bool m_isClientEditing = false;
    bool m_hasWindowEdits = false;
    StepSerial m_newestStep = asOpened;
    std::set<StepSerial> m_windowSteps;
    bool m_hasToldOfChange = false;
    bool m_isClosed = false;
};

} // namespace graft::serve
