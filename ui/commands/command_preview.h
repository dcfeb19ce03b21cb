#pragma once

#include "core/edit/editor.h"

#include <QStringList>

namespace graft {

/// What a command came to when it was tried on a snapshot.
struct CommandPreview {
    /// What would change, a line for each kind of change.
    QStringList effects;
    QString notes;
    /// A sentence on the first node that it would leave wrong, if any.
    QString fault;
};

/// Work for any thread, which tries the command on the editor's model as it is now. It throws what the command throws.
std::function<CommandPreview(const Progress&)> previewOf(const Editor& editor, const Words& words);

} // namespace graft
