// Sequences of known length keep a fact for each item, which libonnx's one type for all of them loses.

#include "core/infer/rules/symbolic_node.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

constexpr std::int64_t maxItems = 128;

Shared<Fact> sequenceOf(Facts items, const Fact& sequence) {
    Fact fact = sequence;
    Shared<Fact> common = items.empty() ? nullptr : items.front();
    for (const Shared<Fact>& item : items)
        common = joinFacts(common, item, [](const Formula&, const Formula&) { return Formula(); });
    if (common)
        *fact.type.mutable_sequence_type()->mutable_elem_type() = common->type;
    if (std::ssize(items) <= maxItems && !std::ranges::contains(items, nullptr))
        fact.items = std::move(items);
    return sealed(std::move(fact));
}

Shared<Fact> withShape(const Fact& like, const Formulas& shape) {
    onnx::TypeProto type = like.type;
    onnx::TensorShapeProto& dims = *type.mutable_tensor_type()->mutable_shape();
    dims.Clear();
    for (const Formula& size : shape)
        writeDim(size, *dims.add_dim());
    return factOfType(std::move(type), like.fromData);
}

std::optional<Facts> splitItems(const SymbolicNode& node) {
    const Formulas input = node.shape(0).value_or(Formulas());
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", 0), input.size());
    if (!axis)
        return std::nullopt;
    std::optional<Formulas> sizes = node.elements(1);
    if (!node.has(1) || node.shape(1).value_or(Formulas(1)).empty()) {
        const Formula chunk = node.has(1) ? node.scalar(1) : 1;
        const std::int64_t count = ceilDiv(input[*axis], chunk).number().value_or(0);
        if (count <= 0 || count > maxItems)
            return std::nullopt;
        sizes.emplace(static_cast<std::size_t>(count), chunk).back() = input[*axis] - chunk * (count - 1);
    }
    if (!sizes)
        return std::nullopt;
    Facts items;
    for (const Formula& size : *sizes) {
        Formulas shape = input;
        shape[*axis] = size;
        if (!node.has(1) && node.integer("keepdims", 1) == 0)
            shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(*axis));
        items.push_back(withShape(*node.call().inputs[0], shape));
    }
    return items;
}

Shared<Fact> concatenated(const SymbolicNode& node, const Facts& items, const Shared<Fact>& output) {
    Formulas shape = shapeOf(&output->type) ? readDims(*shapeOf(&output->type)) : Formulas();
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", 0), shape.size());
    if (!axis)
        return output;
    shape[*axis] = 0;
    for (const Shared<Fact>& item : items) {
        const Formulas own = shapeOf(&item->type) ? readDims(*shapeOf(&item->type)) : Formulas();
        const Formula length = *axis < own.size() ? own[*axis] : Formula();
        const bool stacks = node.integer("new_axis", 0) != 0;
        shape[*axis] = shape[*axis] + (stacks ? Formula(1) : length);
    }
    return withShape(*output, shape);
}

Shared<Fact> withScalar(const Fact& fact, std::int64_t number) {
    return sealed({.type = fact.type, .elements = Elements{Formula(number)}});
}

} // namespace

Shared<Fact> refineContainer(const SymbolicNode& node, const Shared<Fact>& output) {
    const std::string& op = node.op();
    const Facts& inputs = node.call().inputs;
    if (op == "Identity")
        return inputs[0];
    if (op == "SequenceEmpty" || op == "SequenceConstruct")
        return sequenceOf(inputs, *output);
    if (op == "SplitToSequence")
        return splitItems(node)
            .transform([&](Facts items) { return sequenceOf(std::move(items), *output); })
            .value_or(output);
    if (op == "OptionalHasElement" && (!node.has(0) || !inputs[0]->type.has_optional_type()))
        return withScalar(*output, node.has(0) ? 1 : 0);
    if (!node.has(0) || !inputs[0]->items)
        return output;

    Facts items = inputs[0]->items.value_or(Facts());
    const auto position = [&](std::size_t slot, std::int64_t fallback) {
        const std::int64_t index = node.has(slot) ? node.scalar(slot).number().value_or(INT32_MAX) : fallback;
        return index < 0 ? index + std::ssize(items) : index;
    };

    if (op == "SequenceLength")
        return withScalar(*output, std::ssize(items));
    if (op == "ConcatFromSequence")
        return concatenated(node, items, output);
    if (const std::int64_t at = position(2, std::ssize(items));
        op == "SequenceInsert" && at >= 0 && at <= std::ssize(items)) {
        items.insert(items.begin() + at, inputs[1]);
        return sequenceOf(std::move(items), *output);
    }
    const std::int64_t at = position(1, -1);
    if ((op != "SequenceAt" && op != "SequenceErase") || at < 0 || at >= std::ssize(items))
        return output;
    if (op == "SequenceAt")
        return items[static_cast<std::size_t>(at)];
    items.erase(items.begin() + at);
    return sequenceOf(std::move(items), *output);
}

} // namespace graft
