#pragma once

#include "core/formula/formula.h"
#include "core/idioms/idiom.h"
#include "core/infer/shapes.h"
#include "core/model/model.h"
#include "core/model/tensor.h"

#include <unordered_map>

namespace graft {

/// A value that is another one times a number.
struct ScaledValue {
    ValueId value;
    double factor = 1;
};

/// Answers the questions by which idioms are recognized in one graph. It looks through the nodes that exporters strew
/// about and that change nothing: Identity, and a Cast to the type that the value has. Any value may be absent.
class IdiomMatcher {
public:
    IdiomMatcher(const Model& model, const Shapes& shapes, GraphId graph)
        : m_model(model), m_shapes(shapes), m_graph(graph) {}

    const Model& model() const { return m_model; }
    GraphId graph() const { return m_graph; }

    /// Whether the node is a standard op of this graph with a first input and output, no fault and no attribute that a
    /// function's caller gives.
    bool isPlain(NodeId id) const;
    /// The value before the nodes that change nothing.
    ValueId source(ValueId id) const;
    bool isSame(ValueId a, ValueId b) const { return a && source(a) == source(b); }
    /// The node that makes the value, if it is one of `ops`, which has spaces between the names. Else null.
    const Node* maker(ValueId id, std::string_view ops) const;
    /// The only node that reads the value, if it is one of `ops`. Else null.
    const Node* soleUser(ValueId id, std::string_view ops) const;
    /// Of a node with two inputs, the one that is not `known`. Absent if neither is `known`.
    ValueId otherInput(const Node& node, ValueId known) const;

    /// Empty for a scalar and for an unknown rank.
    Formulas dims(ValueId id) const;
    bool isRankKnown(ValueId id) const;
    int type(ValueId id) const;
    bool isFloat(ValueId id) const;
    /// Whether the content depends on the data of a run, and not on constants and sizes alone.
    bool isFromData(ValueId id) const;
    /// What older opsets have as an attribute and newer ones as an input. None if it is absent or unknown.
    std::optional<Dims> integers(const Node& node, std::string_view attribute, std::size_t slot) const;
    /// The order of a Transpose's axes.
    Dims permutation(const Node& node) const;

    /// The number in a tensor of one element, if it follows from constants and fixed sizes.
    std::optional<double> scalar(ValueId id) const;
    /// What an element of `output` is when that of `input` is `number`. None unless `output` follows from `input` and
    /// scalars alone, through a few smooth functions.
    std::optional<double> evaluate(ValueId output, ValueId input, double number) const;
    /// Takes off the Mul and Div nodes that scale the value by a number.
    ScaledValue unscaled(ValueId id) const;

    /// Gives the idiom its nodes: those between `inputs` and its output that serve nothing else. None if its anchor is
    /// not among them, because something outside needs a value from inside.
    std::optional<Idiom> withNodes(Idiom idiom, const std::vector<ValueId>& inputs) const;

private:
    bool changesNothing(const Node& node) const;
    std::optional<double> knownNumber(ValueId id) const;
    std::optional<double> evaluate(ValueId output, ValueId input, double number, int& stepsLeft) const;

    const Model& m_model;
    const Shapes& m_shapes;
    GraphId m_graph;
    /// Equal constants share a fact, so each is decoded once.
    mutable std::unordered_map<const Fact*, std::optional<double>> m_numbers;
};

/// The size of an axis that counts from the end. Unknown if there is no such axis.
Formula sizeFromEnd(const Formulas& dims, std::size_t place);
/// Whether all sizes are known to be the same.
bool areSameDims(std::span<const Formula> a, std::span<const Formula> b);
/// The number or formula, or "?".
std::string sizeLabel(const Formula& size);

} // namespace graft
