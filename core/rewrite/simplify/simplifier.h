#pragma once

#include "core/formula/formula.h"
#include "core/model/tensor.h"
#include "core/rewrite/measuring_rewrite.h"
#include "core/rewrite/simplify/simplify.h"

#include <unordered_set>

namespace graft {

/// What the passes share.
class Simplifier {
public:
    /// A result of folding may be this much larger than the weights that it replaces.
    static constexpr std::uint64_t growthAllowed = 4096;
    /// The indices of a scatter take many nodes to work out and join, so they may grow more.
    static constexpr std::uint64_t growthAllowedForIndices = 1 << 18;

    Simplifier(MeasuringRewrite& rewrite, GraphId graph);
    ~Simplifier();
    Simplifier(const Simplifier&) = delete;
    Simplifier& operator=(const Simplifier&) = delete;

    MeasuringRewrite& work;
    Transaction& transaction;
    const Model& model;
    /// The nodes that the runtime could not fold, which are not tried again.
    std::unordered_set<NodeId> unfoldable;

    std::vector<GraphId> graphs() const;
    /// In order, with those of the default domain alone, and none that has a fault, lacks its first output or takes
    /// attributes from a function's caller. `visit` may erase nodes.
    void forEachNode(const std::function<void(NodeId, const Node&)>& visit);

    /// As of the start of the round. They stay true, since passes keep what values hold, but know no newer value.
    const Shapes& shapes() const { return m_shapes; }
    void inferAgain();
    /// None if the rank is unknown.
    std::optional<Formulas> dimsOf(ValueId id) const;
    /// Those of a small tensor of integers, if all are known.
    std::optional<Formulas> elementsIn(ValueId id) const;
    /// As the length of an empty cache is. A batch, the first axis of the first input, has at least one sample.
    bool mayBeZero(const Formula& size) const;
    /// A constant that makes a Reshape of `input` give the shape of `output`.
    std::optional<Dims> reshapeTarget(ValueId input, ValueId output) const;

    /// The node that makes `value`, if that is a sound one of the default domain, in the graph of `user`.
    NodeId feeder(ValueId value, NodeId user) const;
    /// The same, if nothing else reads the value.
    NodeId soleFeeder(ValueId value, NodeId user) const;
    /// Whether `source` can take the place of `value` with no Identity to keep a name.
    bool canReplace(ValueId value, ValueId source) const;
    /// Erases the node, and gives its users `source` for its first output.
    void bypass(NodeId id, ValueId source);
    /// For a value that has lost its producer.
    void makeConstant(ValueId id, onnx::TensorProto data);
    /// It is made when it is first needed.
    Runtime& runtime();

private:
    GraphId m_graph;
    Shapes m_shapes;
    std::unordered_set<std::string> m_batches;
    std::unique_ptr<Runtime> m_runtime;
};

} // namespace graft
