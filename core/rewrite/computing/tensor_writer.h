#pragma once

#include "core/formula/formula.h"
#include "core/infer/shapes.h"
#include "core/model/model.h"
#include "core/surgery/graph_writer.h"
#include "core/surgery/node_draft.h"
#include "core/surgery/rewrite.h"

namespace graft {

/// What a part of an expression stands for: a value of the graph, or a number that has no element type yet.
struct TensorOperand {
    /// Absent for a number.
    ValueId value;
    double real = 0;
    /// Set if the number was written as a whole one.
    std::optional<std::int64_t> whole;
};

/// Adds nodes at the end of a graph with NumPy's rules for types and shapes, and infers each as it is added.
class TensorWriter {
public:
    TensorWriter(Rewrite& work, GraphId graph, std::string stem);

    GraphWriter& graph() { return m_graph; }
    const Shapes& shapes() const { return m_shapes; }
    /// The nodes that were added, in order.
    const std::vector<NodeId>& added() const { return m_added; }

    /// Both throw if it is unknown.
    int typeOf(ValueId id) const;
    Formulas dimsOf(ValueId id) const;
    /// From 0. Throws if the value has no such axis.
    std::int64_t axisOf(ValueId id, std::int64_t axis) const;

    /// A node of the op as the newest opset has it, for build().
    NodeDraft draft(std::string_view op, const std::vector<ValueId>& inputs);
    /// Returns its output. Throws if the node cannot be right.
    ValueId build(NodeDraft node);
    ValueId add(std::string_view op, const std::vector<ValueId>& inputs) { return build(draft(op, inputs)); }
    /// Infers the nodes that were added to graph() to make the value, and returns it. Throws if one cannot be right.
    ValueId checked(ValueId id);

    /// A Cast or a constant, unless it is a value of that type.
    ValueId converted(const TensorOperand& operand, int type);
    /// The value as it is if it holds floats, and else as float32.
    ValueId asFloat(const TensorOperand& operand);
    /// The type that holds all: floats win over integers, these over booleans, and values over numbers of their kind.
    int commonType(const std::vector<TensorOperand>& operands) const;
    /// The operands in that type, with shapes that broadcast.
    std::vector<ValueId> unified(const std::vector<TensorOperand>& operands, int type);
    /// Gives the values shapes that broadcast. One that fits only the first axes of another gets more axes.
    void lineUp(std::vector<ValueId>& values);

private:
    Rewrite& m_work;
    /// The model as it was when the shapes were last brought up to date.
    Model m_inferred;
    Shapes m_shapes;
    GraphWriter m_graph;
    std::vector<NodeId> m_added;
};

bool isFloatType(int type);

} // namespace graft
