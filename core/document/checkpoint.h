#pragma once

#include "core/model/model.h"

#include <QByteArray>

namespace graft {

/// A model's structure, with its weights as references to the files that they lie in. It is the base of a journal when
/// no model file is: after undoing past a save.
QByteArray writeCheckpoint(const Model& model);
/// A weight whose file has changed since comes back as missing.
Model readCheckpoint(const QByteArray& bytes);

} // namespace graft
