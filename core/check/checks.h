#pragma once

#include "core/check/problems.h"

namespace graft {

// The parts of findProblems, a file for each.

/// Versions, opsets, functions, unknown ops, order, names and dead nodes.
void checkStructure(const Model& model, Problems& problems, const Progress& progress);
/// What inference found wrong, with where each side comes from.
void explainFaults(const Model& model, const Shapes& shapes, Problems& problems, const Progress& progress);
/// Definitions, data and declared types.
void checkValues(const Model& model, const Shapes& shapes, Problems& problems, const Progress& progress);

/// A command that takes no subject.
Fix plainFix(std::string label, Words words);

} // namespace graft
