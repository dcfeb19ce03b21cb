#pragma once

#include "core/document/journal/entries.h"
#include "core/document/journal/weight_places.h"
#include "core/edit/editor.h"

#include <QFile>
#include <QLockFile>

namespace graft {

/// The history of one open model, on disk as it happens. It holds the records that each command made and not only the
/// command, so recovery runs nothing again and depends on nothing that a command read.
///
/// A failure throws and closes the journal. The next follow() then writes it anew.
class Journal {
public:
    Journal();
    /// Removes the files: a model that was closed in good order has nothing to recover.
    ~Journal();
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;

    const std::filesystem::path& path() const { return m_path; }
    bool isOpen() const;
    /// To be called after each command, undo and redo. The first call writes the model and its history so far.
    void follow(const Editor& editor, const SavedFile& saved);
    /// To be called after a save, once the model reads its weights from the new files.
    void addSave(const Model& model, const SavedFile& saved);

    // These two may be called from any thread. They do not throw, since the calls above make up for a failure.

    /// Does ahead of time what may be slow in follow() or addSave(): keeping the blobs from `first` on.
    void keepWeights(const Model& model, BlobId first);
    /// To be called just before a save replaces the file, so that a kill just after is known to have saved the edits.
    void announceSave(const SavedFile& saved);

private:
    void lock();
    void start(const Editor& editor, const SavedFile& saved);
    void appendOrClose(const std::function<QByteArray()>& makeLines);
    QByteArray weightLines(const Model& model, BlobId first);
    QByteArray stepLines(const Editor::Step& step, const Model& after, const ChangeSet& changes);

    std::filesystem::path m_path;
    /// Guards the two files.
    mutable std::mutex m_mutex;
    QLockFile m_lock;
    QFile m_file;
    journal::KeptFiles m_kept;
    journal::PlaceWriter m_places;

    /// The state that the journal ends in.
    Model m_model;
    StepSerial m_step = asOpened;
    std::set<StepSerial> m_writtenSteps;
};

} // namespace graft
