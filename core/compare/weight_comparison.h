#pragma once

#include "core/compare/matching.h"

namespace graft {

/// Of two values with stored data: "float32 3 → float16 3", "0.5 → 2" or "differs by up to 0.3 (cosine 0.99)". Empty if
/// they are equal. Throws if either cannot be read.
std::string weightDifference(const Model& a, ValueId inA, const Model& b, ValueId inB, const Progress& progress);

/// Whether most weights of paired nodes have nothing to do with each other, as with two trainings from other seeds.
bool haveUnrelatedWeights(const Model& a, const Model& b, const Matching& matching);

} // namespace graft
