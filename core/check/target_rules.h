#pragma once

#include "core/check/target.h"

namespace graft {

/// Why a target does not take something.
struct TargetRefusal {
    /// The rest of a sentence about the target: "does not take Erf".
    std::string text;
    Fix fix;
};

/// Holds the nodes and values of one model to a target. The arguments must outlive it.
class TargetRules {
public:
    TargetRules(const Model& model, const Shapes& shapes, const Target& target, DimValues sizes = {});

    /// For any reason. This predicts whether a provider leaves the node to the CPU.
    std::optional<TargetRefusal> refusalOf(NodeId id) const;
    std::string sentence(const TargetRefusal& refusal) const;

    // The parts of that.
    std::optional<TargetRefusal> ofOpset() const;
    std::optional<TargetRefusal> ofOp(NodeId id) const;
    std::optional<TargetRefusal> ofSizeArithmetic(NodeId id) const;
    std::optional<TargetRefusal> ofType(ValueId id) const;
    std::optional<TargetRefusal> ofRank(ValueId id) const;
    std::optional<TargetRefusal> ofDynamicShape(ValueId id) const;
    /// The target never sees it: it is a constant or a call, or the runtime computes it beforehand.
    bool isExempt(NodeId id) const;

private:
    bool listsOp(const Node& node) const;
    bool isKnownBeforehand(ValueId id) const;
    bool followsFromSizes(ValueId id) const;
    std::optional<TargetRefusal> ofOperands(const Node& node) const;
    std::optional<TargetRefusal> ofQuantization(NodeId id) const;
    TargetRefusal about(ValueId id, std::string_view text, Fix fix = {}) const;
    Fix staticFix() const;
    Fix opFix(const Node& node) const;

    const Model& m_model;
    const Shapes& m_shapes;
    const Target& m_target;
    DimValues m_sizes;
    bool m_hasFreeSizes;
    Table<NodeId, bool> m_isFoldable;
};

/// Marks the nodes whose results follow from constants and fixed sizes alone, which a runtime computes as it loads.
Table<NodeId, bool> foldableNodes(const Model& model, const Shapes& shapes);

} // namespace graft
