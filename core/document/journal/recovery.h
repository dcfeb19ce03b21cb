#pragma once

#include "core/document/journal/history.h"
#include "core/document/loading.h"

#include <QDateTime>
#include <QLockFile>

namespace graft {

/// The journal of a Graft that did not end in good order. It is locked for as long as this object lives.
struct Recovery {
    std::filesystem::path journalPath;
    Shared<journal::History> history;
    QDateTime when;
    std::shared_ptr<QLockFile> lock;

    /// Empty if the journal is too damaged to tell.
    const std::filesystem::path& model() const { return history->saved.path; }
    /// None if they cannot be counted, as after an undo past a save.
    std::optional<std::size_t> unsavedEditCount() const;
    /// A sentence that names the journal and its damaged lines. Empty if there are none.
    std::string damage() const;
    /// Only a later version of Graft can read it.
    bool isTooNew() const;

    /// The model as it was last shown, with its history. Of a damaged journal, as much as can be rescued, and a warning
    /// that says how much that is.
    LoadedModel load(const RuntimeFactory& runtimes, const Progress& progress = {}) const;
    /// Writes the commands that can be read into a recipe file, and returns its path.
    std::filesystem::path keepCommands() const;
    void discard() const;
};

/// That of one journal, whether or not it holds unsaved edits. None if it is gone, or another Graft holds it.
std::optional<Recovery> recoveryAt(const std::filesystem::path& journalPath);
/// Oldest first. Journals that hold no unsaved edit are removed.
std::vector<Recovery> findRecoveries();

} // namespace graft
