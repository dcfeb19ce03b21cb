#pragma once

#include "core/document/document.h"
#include "core/edit/step_verification.h"

#include <deque>

namespace graft {

/// Checks in the background each edit of a document that should keep the outputs, and takes back one that does not.
class Verifier : public QObject {
    Q_OBJECT

public:
    explicit Verifier(Document& document);

    /// All applied edits together, whatever they are.
    void verifyAll();
    /// Null unless the step of that serial was checked, by itself or as the last of all.
    const Verification* resultOf(std::uint64_t serial) const;
    bool isWaitingOn(std::uint64_t serial) const;
    bool busy() const { return !m_queue.empty(); }
    JobThread& job() { return m_job; }
    void stop();

Q_SIGNALS:
    void changed();
    void finished(const graft::Verification& verification, bool wasAskedFor);
    /// The edit has been undone. A redo makes it all the same.
    void refused(const graft::Verification& verification);

private:
    struct Task {
        std::uint64_t serial = 0;
        bool wasAskedFor = false;
        std::function<Verification(const Progress&)> work;
    };

    void followHistory();
    void enqueue(std::size_t first, bool wasAskedFor);
    void startNext();
    bool canRefuse(const Verification& verification) const;

    Document& m_document;
    std::uint64_t m_newestSeen = 0;
    /// The first is being run.
    std::deque<Task> m_queue;
    std::map<std::uint64_t, Verification> m_results;
    JobThread m_job;
};

} // namespace graft
