#pragma once

#include "core/document/journal.h"
#include "core/edit/editor.h"

namespace graft {

/// All that a Document starts from. It is made off the UI thread.
struct LoadedModel {
    JournalBase base;
    Editor editor;
    /// What the user should know about a recovery that did not go as planned.
    std::vector<std::string> warnings;
};

LoadedModel loadModel(const std::filesystem::path& path, const Progress& progress = {});
/// Replays the commands. If the model has changed so that some no longer fit, all are kept in a recipe file, which a
/// warning names.
LoadedModel loadAndReplay(const JournalBase& base, const std::vector<std::string>& lines,
                          const Progress& progress = {});

} // namespace graft
