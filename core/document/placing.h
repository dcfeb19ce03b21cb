#pragma once

#include "core/document/run_setup.h"
#include "core/placement/placement.h"

namespace graft {

/// Finds in the background which provider takes each node of a document. Once asked, it follows edits and the choice
/// of the provider, unless the model is large.
class Placing : public QObject {
    Q_OBJECT

public:
    Placing(Document& document, const RunSetup& setup);

    void start();
    void clear();
    JobThread& job() { return m_job; }

    /// May be null.
    const Shared<Placement>& placement() const { return m_placement; }
    const QString& failure() const { return m_failure; }
    bool isStale() const { return m_placement && (m_hasOtherSetup || m_revision != m_document.editor().revision()); }

Q_SIGNALS:
    /// Both are only for what the user asked for.
    void started();
    void placed();
    void changed();

private:
    void follow();
    void launch(bool wasAskedFor);

    Document& m_document;
    const RunSetup& m_setup;
    Shared<Placement> m_placement;
    QString m_failure;
    bool m_isWanted = false;
    /// Of the model that was last placed, or failed to be.
    std::uint64_t m_revision = 0;
    bool m_hasOtherSetup = false;
    JobThread m_job;
};

} // namespace graft
