#pragma once

#include "core/infer/shapes.h"

namespace graft {

/// Marks the values downstream of an edit, whose declared types may no longer be true.
Table<ValueId, bool> staleValues(const Model& model);

/// The model as it should be saved: what is declared downstream of an edit is replaced by what inference found, or
/// dropped. All else stays as it was read, so an unedited model comes back unchanged.
Model withTrueDeclarations(Model model, const Shapes& shapes);

} // namespace graft
