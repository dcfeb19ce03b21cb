#pragma once

#include "core/formula/condition.h"
#include "core/infer/shapes.h"

namespace graft {

/// What the graph asks of the sizes of its inputs.
struct Requirement {
    /// "height is a multiple of 32".
    std::string text;
    /// The graph suggests it and may run without.
    bool assumed = false;
    /// The first node that asks for it.
    NodeId node;
    /// It holds if all these do.
    std::vector<Condition> conditions;
    /// If it leaves one name just one size.
    std::optional<std::int64_t> onlySize;

    std::vector<std::string> symbols() const;
    bool isBrokenBy(const DimValues& dims) const;
};

/// Of the nodes that always run, solved and merged as far as that goes.
std::vector<Requirement> findRequirements(const Model& model, const Shapes& shapes);
/// Of one node, wherever it is.
std::vector<Requirement> requirementsOf(const Model& model, const Shapes& shapes, NodeId id);

} // namespace graft
