#pragma once

#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/infer/rules/op_inference.h"
#include "core/model/tensor.h"

#include <unordered_map>

namespace graft {

/// A node's inputs and attributes as formulas, for our own rules. It fits its op's signature, which is not to say that
/// it is right: rules must check sizes before they index.
class SymbolicNode {
public:
    SymbolicNode(const RuleCall& call, NodeResult& result) : m_call(call), m_result(result) {}

    const RuleCall& call() const { return m_call; }
    const std::string& op() const { return m_call.op.name; }
    int version() const { return m_call.op.sinceVersion; }
    std::size_t inputCount() const { return m_call.inputs.size(); }
    std::size_t outputCount() const { return static_cast<std::size_t>(m_call.node.output_size()); }
    bool has(std::size_t slot) const { return slot < inputCount() && m_call.inputs[slot]; }
    int inputType(std::size_t slot) const;

    /// None if the rank is unknown.
    std::optional<Formulas> shape(std::size_t slot) const;
    /// Of a small tensor, in row-major order. Some or all may be unknown.
    std::optional<Elements> contents(std::size_t slot) const;
    /// The same, as far as they are whole numbers.
    std::optional<Formulas> elements(std::size_t slot) const;
    /// Of a tensor with one element; else unknown.
    Formula scalar(std::size_t slot) const;

    std::int64_t integer(std::string_view attribute, std::int64_t fallback) const;
    std::string text(std::string_view attribute, const std::string& fallback) const;
    /// `fallback` if the attribute is not set.
    Dims integers(std::string_view attribute, Dims fallback = {}) const;
    const onnx::AttributeProto* attribute(std::string_view name) const;
    /// What older opsets have as an attribute and newer ones as an input. `fallback` if the node has neither.
    std::optional<Formulas> list(std::string_view attribute, std::size_t slot,
                                 std::optional<Formulas> fallback = {}) const;

    /// Notes a condition that depends on named sizes. Returns false if it can never hold.
    bool need(const Condition& condition, Side about = {}) const;
    /// Two dimensions or elements of inputs must be equal, or broadcast. Throws a Conflict if they cannot be.
    void match(Side a, Side b, Condition::Kind kind = Condition::Kind::Equal) const;

private:
    Formula sizeAt(Side side) const;

    const RuleCall& m_call;
    NodeResult& m_result;
};

/// None unless all are numbers.
std::optional<Dims> numbersOf(const std::optional<Formulas>& formulas);
Formulas formulasOf(const Dims& numbers);
/// From 0, for an axis that may count from the end. None if it is out of range.
std::optional<std::size_t> axisIndex(std::int64_t axis, std::size_t rank);
bool isFollowedFloat(int elementType);
/// The dimensions of a tensor whose elements are followed.
std::optional<Dims> followedDims(const onnx::TypeProto& type);
/// Of a constant or a computed tensor; none unless its elements are followed.
std::optional<Elements> elementsOf(const Fact& fact);

/// From rows of op names, separated by spaces, with the rule that they share.
template <class Rule>
std::unordered_map<std::string_view, Rule>
rulesByOp(std::initializer_list<std::pair<std::string_view, Rule>> families) {
    std::unordered_map<std::string_view, Rule> rules;
    for (const auto& [ops, rule] : families)
        for (const std::string_view op : splitList(ops, ' '))
            rules.emplace(op, rule);
    return rules;
}

/// What a Slice takes along one axis: `count` elements from `start` on, `step` apart.
struct SliceRun {
    Formula start;
    Formula count;
    std::int64_t step = 1;
};
/// One for each axis of the input. None if the axes are not known.
std::optional<std::vector<SliceRun>> sliceRuns(const SymbolicNode& node, const Formulas& shape);

// Our own rules for ONNX's ops, a file for each.

/// Notes or refuses the sizes that must agree between inputs.
void matchInputs(const SymbolicNode& node);
/// The shapes of the first outputs, where libonnx has no rule or one that loses formulas.
std::vector<Formulas> symbolicShapes(const SymbolicNode& node);
/// The elements of the first output, whose shape is `dims`.
std::optional<Elements> symbolicElements(const SymbolicNode& node, const Dims& dims);
/// Those of one output of a Split.
std::optional<Elements> splitElements(const SymbolicNode& node, std::int64_t first, std::int64_t count);
/// The first output of an op on sequences and optionals, from what libonnx made of it.
Shared<Fact> refineContainer(const SymbolicNode& node, const Shared<Fact>& output);
Formula countFlops(const SymbolicNode& node, const Facts& outputs);

/// The outputs of an op that OpDefBuilder declared.
Facts applyDeclaredRule(const SymbolicNode& node, NodeResult& result);

} // namespace graft
