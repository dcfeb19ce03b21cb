#pragma once

#include "core/surgery/regions.h"

#include <unordered_map>

namespace graft {

/// One place where nodes are wired as those of an example are.
struct Match {
    /// From the example's nodes and values, the constants that it reads among them.
    std::unordered_map<NodeId, NodeId> nodes;
    std::unordered_map<ValueId, ValueId> values;
};

/// An example to search for. Ops, attributes and wiring must agree, though a commutative op's inputs may be swapped,
/// and so must literals: scalars and short lists of integers. Other inputs, weights too, may be anything.
class Pattern {
public:
    /// Constant nodes among `example` count as the literals or weights that they are.
    Pattern(const Model& model, std::vector<NodeId> example);

    /// Its inputs are without the literals.
    const Region& example() const { return m_example; }
    const std::vector<ValueId>& literals() const { return m_literals; }
    /// The example as a match of itself.
    Match itself() const;
    /// That first, then the others in all graphs. None overlap, and what is inner to the example is inner to each.
    /// Throws unless the example's nodes hang together.
    std::vector<Match> findAll(const Progress& progress = {}) const;

private:
    Model m_model;
    Region m_example;
    std::vector<ValueId> m_literals;
};

/// For each block that repeats the one around `nodes`, that one too: their counterparts, in their order. A block that
/// lacks one gives none.
std::vector<std::vector<NodeId>> counterpartsInBlocks(const Model& model, std::span<const NodeId> nodes,
                                                      const Progress& progress = {});

} // namespace graft
