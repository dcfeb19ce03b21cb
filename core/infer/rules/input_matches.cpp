// The sizes that must agree between the inputs of a node. Numbers that do not are a conflict, and formulas that may not
// are what the graph requires.

#include "core/infer/rules/symbolic_node.h"

namespace graft {
namespace {

using Rule = void (*)(const SymbolicNode&);
using enum Condition::Kind;

Side dim(std::size_t slot, std::size_t axis) {
    return {slot, Side::Part::Dimension, axis};
}

std::size_t rankOf(const SymbolicNode& node, std::size_t slot) {
    return node.shape(slot).value_or(Formulas()).size();
}

/// All but the `last` axes of the inputs in `slots`.
void broadcastInputs(const SymbolicNode& node, const std::vector<std::size_t>& slots, std::size_t last) {
    // By distance from the end: the first input that is not 1 there.
    std::map<std::size_t, Side> leaders;
    for (const std::size_t slot : slots) {
        const Formulas shape = node.shape(slot).value_or(Formulas());
        for (std::size_t axis = 0; axis + last < shape.size(); ++axis)
            if (shape[axis].isKnown() && !shape[axis].is(1))
                node.match(leaders.try_emplace(shape.size() - axis, dim(slot, axis)).first->second, dim(slot, axis),
                           Broadcast);
    }
}

void elementwise(const SymbolicNode& node) {
    // Before opset 7 the second input was fitted to the first in another way.
    if (node.version() >= 7)
        broadcastInputs(node, std::views::iota(std::size_t{0}, node.inputCount()) | std::ranges::to<std::vector>(), 0);
}

void matMul(const SymbolicNode& node) {
    const std::size_t other = node.op() == "QLinearMatMul" ? 3 : 1;
    const std::size_t a = rankOf(node, 0);
    const std::size_t b = rankOf(node, other);
    if (a > 0 && b > 0)
        node.match(dim(0, a - 1), dim(other, b > 1 ? b - 2 : 0));
    broadcastInputs(node, {0, other}, 2);
}

void gemm(const SymbolicNode& node) {
    if (rankOf(node, 0) != 2 || rankOf(node, 1) != 2)
        return;
    const std::size_t a = node.integer("transA", 0) != 0 ? 0 : 1;
    const std::size_t b = node.integer("transB", 0) != 0 ? 1 : 0;
    node.match(dim(0, a), dim(1, b));
    if (const std::size_t rank = rankOf(node, 2); rank > 0)
        node.match(dim(1, 1 - b), dim(2, rank - 1), Broadcast);
}

void expand(const SymbolicNode& node) {
    const std::size_t rank = rankOf(node, 0);
    const std::size_t length = node.elements(1).value_or(Formulas()).size();
    for (std::size_t back = 1; back <= std::min(rank, length); ++back)
        node.match(dim(0, rank - back), {1, Side::Part::Element, length - back}, Broadcast);
}

void concat(const SymbolicNode& node) {
    const std::size_t rank = rankOf(node, 0);
    const std::optional<std::size_t> along = axisIndex(node.integer("axis", 1), rank);
    for (std::size_t slot = 1; along && slot < node.inputCount(); ++slot)
        if (rankOf(node, slot) == rank)
            for (std::size_t axis = 0; axis < rank; ++axis)
                if (axis != along)
                    node.match(dim(0, axis), dim(slot, axis));
}

void convolution(const SymbolicNode& node) {
    const std::size_t weightSlot = node.op() == "QLinearConv" ? 3 : 1;
    const Formulas input = node.shape(0).value_or(Formulas());
    const Formulas weight = node.shape(weightSlot).value_or(Formulas());
    if (input.size() < 3 || weight.size() != input.size())
        return;
    const bool transposed = node.op() == "ConvTranspose";
    const Formula channels = transposed ? weight[0] : weight[1] * node.integer("group", 1);
    if (!node.need({Equal, input[1], channels}, dim(0, 1)))
        throw Conflict(
            formatted("The input has {} channels, but the weight is for {}.", input[1].text(), channels.text()),
            {dim(0, 1), dim(weightSlot, transposed ? 0 : 1)});
    if (node.op() == "Conv" && rankOf(node, 2) == 1)
        node.match(dim(1, 0), dim(2, 0));
}

void perChannel(const SymbolicNode& node) {
    for (std::size_t slot = 1; rankOf(node, 0) > 1 && slot < node.inputCount(); ++slot)
        if (rankOf(node, slot) == 1)
            node.match(dim(0, 1), dim(slot, 0));
}

void normalization(const SymbolicNode& node) {
    for (std::size_t slot = 1; slot < node.inputCount(); ++slot)
        broadcastInputs(node, {0, slot}, 0);
}

void recurrent(const SymbolicNode& node) {
    if (rankOf(node, 0) != 3 || rankOf(node, 1) != 3)
        return;
    node.match(dim(0, 2), dim(1, 2));
    const std::size_t batch = node.integer("layout", 0) == 0 ? 1 : 0;
    for (const std::size_t state : {5, 6})
        if (rankOf(node, state) == 3)
            node.match(dim(0, batch), dim(state, batch));
}

void gather(const SymbolicNode& node) {
    const Formulas input = node.shape(0).value_or(Formulas());
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", 0), input.size());
    if (!axis)
        return;
    for (const std::int64_t index : numbersOf(node.elements(1)).value_or(Dims())) {
        const Formula neededSize = index < 0 ? Formula(index) * -1 : Formula(index) + 1;
        if (!node.need({AtMost, neededSize, input[*axis]}, dim(0, *axis)))
            throw Conflict(formatted("The index {} lies outside axis {} of its data.", index, *axis), {dim(0, *axis)});
    }
}

void squeeze(const SymbolicNode& node) {
    const Formulas input = node.shape(0).value_or(Formulas());
    for (const std::int64_t axis : numbersOf(node.list("axes", 1)).value_or(Dims()))
        if (const std::optional<std::size_t> index = axisIndex(axis, input.size());
            index && !node.need({Equal, input[*index], 1}, dim(0, *index)))
            throw Conflict(formatted("It squeezes axis {}, whose size is not 1.", *index), {dim(0, *index)});
}

} // namespace

void matchInputs(const SymbolicNode& node) {
    static const auto rules = rulesByOp<Rule>(
        {{"Add Sub Mul Div Mod Pow Min Max Sum Mean And Or Xor Equal Greater GreaterOrEqual Less LessOrEqual Where "
          "BitShift BitwiseAnd BitwiseOr BitwiseXor PRelu",
          elementwise},
         {"MatMul MatMulInteger QLinearMatMul", matMul},
         {"Conv ConvInteger ConvTranspose QLinearConv", convolution},
         {"BatchNormalization InstanceNormalization", perChannel},
         {"LayerNormalization RMSNormalization", normalization},
         {"LSTM GRU RNN", recurrent},
         {"Gemm", gemm},
         {"Gather", gather},
         {"Expand", expand},
         {"Concat", concat},
         {"Squeeze", squeeze}});
    if (const auto rule = rules.find(node.op()); rule != rules.end())
        rule->second(node);
}

} // namespace graft
