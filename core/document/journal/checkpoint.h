#pragma once

#include "core/model/model.h"

#include <QByteArray>

namespace graft::journal {

/// The model that a journal of format 1 starts from after an undo past a save: its structure, with its weights as
/// references to the files that they lie in. A weight whose file has changed since comes back as missing.
Model readCheckpoint(const QByteArray& bytes);

} // namespace graft::journal
