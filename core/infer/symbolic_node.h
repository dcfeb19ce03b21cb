#pragma once

#include "core/infer/dim_formulas.h"
#include "core/infer/library_rule.h"
#include "core/model/tensor.h"
#include "core/model/text.h"

#include <unordered_map>

namespace graft {

/// The most elements that a tensor may have for inference to follow them.
constexpr std::uint64_t mostFollowedElements = 128;

/// A node's inputs and attributes as formulas, for our own rules. It may be any node that libonnx's rule accepted,
/// which is not to say a right one: rules must check sizes before they index.
class SymbolicNode {
public:
    explicit SymbolicNode(const RuleCall& call) : m_call(call) {}

    const std::string& op() const { return m_call.op.name; }
    int version() const { return m_call.op.sinceVersion; }
    std::size_t inputCount() const { return m_call.inputs.size(); }
    std::size_t outputCount() const { return static_cast<std::size_t>(m_call.node.output_size()); }
    bool has(std::size_t slot) const { return slot < inputCount() && m_call.inputs[slot]; }

    /// None if the rank is unknown.
    std::optional<Formulas> shape(std::size_t slot) const;
    /// Of a small tensor of integers or booleans, in row-major order. Some or all may be unknown.
    std::optional<Formulas> elements(std::size_t slot) const;
    /// The data of a small constant of any real type.
    std::optional<std::vector<double>> reals(std::size_t slot) const;

    std::int64_t integer(std::string_view attribute, std::int64_t fallback) const;
    std::string text(std::string_view attribute, const std::string& fallback) const;
    /// `fallback` if the attribute is not set.
    Dims integers(std::string_view attribute, Dims fallback = {}) const;
    const onnx::AttributeProto* attribute(std::string_view name) const;
    /// What older opsets have as an attribute and newer ones as an input. `fallback` if the node has neither.
    std::optional<Formulas> list(std::string_view attribute, std::size_t slot,
                                 std::optional<Formulas> fallback = {}) const;

private:
    std::optional<Tensor> smallConstant(std::size_t slot) const;

    const RuleCall& m_call;
};

/// None unless all are numbers.
std::optional<Dims> numbersOf(const std::optional<Formulas>& formulas);
Formulas formulasOf(const Dims& numbers);
Formula productOf(std::span<const Formula> factors);
/// From 0, for an axis that may count from the end. None if it is out of range.
std::optional<std::size_t> axisIndex(std::int64_t axis, std::size_t rank);
bool holdsIntegers(int elementType);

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

/// The shapes of the first outputs, where we have a rule that keeps formulas which libonnx's loses.
std::vector<Formulas> symbolicShapes(const SymbolicNode& node);
/// The elements of the first output, whose shape is `dims`.
std::optional<Formulas> symbolicElements(const SymbolicNode& node, const Dims& dims);

/// Adds what our own rules know to the outputs of libonnx's.
void refineOutputs(const RuleCall& call, Facts& outputs);

} // namespace graft
