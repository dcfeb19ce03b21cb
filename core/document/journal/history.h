#pragma once

#include "core/document/saved_file.h"

#include <QByteArray>

#include <map>
#include <vector>

namespace graft::journal {

/// What can be read of a journal, of any format.
struct History {
    struct Step {
        /// The state that it was made on.
        StepSerial previous = asOpened;
        /// The command. None if its line is damaged.
        std::optional<std::string> line;
        /// As base64. Empty if their line is damaged, and in format 1.
        QByteArray records;
        /// The records may point to this many blobs.
        std::uint32_t blobCount = 0;
    };

    int format = 0;
    /// Its path is empty if no line that names it can be read.
    SavedFile saved;
    /// With the model as it was opened under `asOpened`. Undo and new edits make a tree of them.
    std::map<StepSerial, Step> steps;
    /// The states that the model went through. The last is the one that was shown last.
    std::vector<StepSerial> states{asOpened};
    /// The payloads of the "weights" entries.
    std::vector<QByteArray> weights;
    /// Format 1 only: if not empty, what the first step was made on, in place of the file.
    QByteArray checkpoint;
    /// Counted from 1.
    std::vector<int> damagedLines;

    /// The steps that lead to a state, first to last. Where damage has broken the chain, the missing step is listed
    /// and the chain goes on with the step that was made before it.
    std::vector<StepSerial> stepsTo(StepSerial state) const;
    /// None if it is damaged.
    std::optional<std::string> lineOf(StepSerial step) const;
};

History readHistory(const QByteArray& bytes);

} // namespace graft::journal
