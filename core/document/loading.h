#pragma once

#include "core/document/saved_file.h"
#include "core/edit/editor.h"

class QDateTime;

namespace graft {

class Journal;

/// All that a Document starts from. It is made off the UI thread.
struct LoadedModel {
    SavedFile file;
    Editor editor;
    /// What the user should know about a recovery or a reload that did not go as planned.
    std::vector<std::string> warnings;
    std::shared_ptr<Journal> journal;
};

LoadedModel loadModel(const std::filesystem::path& path, const RuntimeFactory& runtimes, const Progress& progress = {});
/// Runs the commands on the model. If it has changed so that some no longer fit, all are kept in a recipe file, which a
/// warning names.
LoadedModel loadAndReplay(const std::filesystem::path& path, const std::vector<std::string>& lines,
                          const RuntimeFactory& runtimes, const Progress& progress = {});

// The steps of those two, which recovery takes too.

LoadedModel openForEditing(const std::filesystem::path& path, const RuntimeFactory& runtimes, const Progress& progress);
/// Throws, naming the command, if it no longer fits.
void replayLine(LoadedModel& loaded, const std::string& line, const Progress& progress);
/// Infers the shapes, and starts the journal if there are unsaved edits.
void finishLoading(LoadedModel& loaded, const Progress& progress);

/// Writes commands into a recipe file in the state folder, named after the model and the time. Returns its path.
std::filesystem::path keepAsRecipe(const std::filesystem::path& model, const QDateTime& when,
                                   const std::vector<std::string>& lines);

} // namespace graft
