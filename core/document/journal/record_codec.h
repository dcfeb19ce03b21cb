#pragma once

#include "core/model/edit.h"

#include <QByteArray>

namespace graft::journal {

// Records as bytes. The order of the fields in record_codec.cpp is part of the journal's format.

/// What takes `before` to `after`, which differ in the records that `changes` names.
QByteArray encodeChanges(const Model& before, const Model& after, const ChangeSet& changes);
/// What takes a model with no records to this one.
QByteArray encodeModel(const Model& model);
/// The records for `before` to take. Throws if the bytes are not of this form.
Records decodeChanges(const Model& before, const QByteArray& bytes);

} // namespace graft::journal
