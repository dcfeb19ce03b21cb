#pragma once

#include "core/rewrite/measuring_rewrite.h"

namespace graft {

class Simplifier;
using Pass = void (*)(Simplifier&);

// None changes what the model computes. Each leaves what it makes dead for the simplifier to remove.

/// Turns Constant nodes into weights, and computes in the runtime what depends on constants alone.
void foldConstants(Simplifier& on);
/// Makes constants of the sizes that inference knows, and of the targets of Reshape and Expand that can be written so.
void foldShapes(Simplifier& on);
void dropNoOps(Simplifier& on);
/// Equal weights, equal nodes, and values that are known to hold equal sizes.
void mergeDuplicates(Simplifier& on);
/// Where the condition is known, or the graph would fail after the other branch.
void inlineIfs(Simplifier& on);
/// BatchNormalization, and a Mul or Add by a constant for each channel, into the Conv or BatchNormalization before it.
void foldIntoConvolutions(Simplifier& on);
/// Two reshapes, Transposes, Casts, Slices or Concats in a row; MatMul and Add.
void mergeChains(Simplifier& on);
/// The part of mergeChains() that is about reshapes and Transposes.
void mergeLayouts(Simplifier& on);

/// Runs the passes in turn until nothing changes, on `graph` or with none on all.
void runPasses(MeasuringRewrite& work, GraphId graph, std::span<const Pass> passes);

void sortGraph(Transaction& transaction, GraphId graph);
void dropDeadNodes(Transaction& transaction, std::span<const GraphId> graphs);
/// Returns how many it removed.
std::size_t dropUnusedWeights(Transaction& transaction, std::span<const GraphId> graphs);

} // namespace graft
