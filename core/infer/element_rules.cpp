// The elements of small integer tensors, which carry sizes from Shape to Reshape and the like, at every opset.

#include "core/infer/symbolic_node.h"
#include "core/model/tensor_proto.h"
#include "core/model/text.h"

#include <numeric>
#include <unordered_map>

namespace graft {
namespace {

/// A small tensor of formulas.
struct Small {
    Dims dims;
    Formulas elements;

    /// Unknown outside the tensor. Leading indexes, and those of axes of size 1, are ignored if it `broadcasts`.
    Formula at(std::span<const std::int64_t> index, bool broadcasts = false) const {
        if (index.size() < dims.size() || (!broadcasts && index.size() != dims.size()))
            return {};
        index = index.last(dims.size());
        std::int64_t offset = 0;
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
            const std::int64_t i = broadcasts && dims[axis] == 1 ? 0 : index[axis];
            if (i < 0 || i >= dims[axis])
                return {};
            offset = offset * dims[axis] + i;
        }
        return elements[static_cast<std::size_t>(offset)];
    }
};

using Result = std::optional<Formulas>;
/// Each is given the shape of its output.
using Rule = Result (*)(const SymbolicNode&, const Dims&);

std::optional<Small> smallInput(const SymbolicNode& node, std::size_t slot) {
    std::optional<Formulas> elements = node.elements(slot);
    const std::optional<Dims> dims = elements ? numbersOf(node.shape(slot)) : std::nullopt;
    return dims && elements ? std::optional(Small{*dims, std::move(*elements)}) : std::nullopt;
}

Formulas tabulate(const Dims& dims, const std::function<Formula(Dims)>& elementAt) {
    Formulas elements(elementCount(dims).value_or(0));
    Dims index(dims.size(), 0);
    for (Formula& element : elements) {
        element = elementAt(index);
        for (std::size_t axis = dims.size(); axis-- > 0;) {
            if (++index[axis] < dims[axis])
                break;
            index[axis] = 0;
        }
    }
    return elements;
}

/// 1 or 0 where that can be shown.
Formula isLess(const Formula& a, const Formula& b) {
    return (b - a - 1).isNeverNegative() ? Formula(1) : (a - b).isNeverNegative() ? Formula(0) : Formula();
}

/// ONNX's Div truncates, which is flooring only while nothing is negative.
Formula truncatedDiv(const Formula& a, const Formula& b) {
    const auto signOf = [](const Formula& f) {
        return f.isNeverNegative() ? Formula(1) : (f * -1).isNeverNegative() ? Formula(-1) : Formula();
    };
    const Formula floored = floorDiv(a, b);
    return (floored * b).is(a) ? floored : floorDiv(a * signOf(a), b * signOf(b)) * signOf(a) * signOf(b);
}

Formula combine(const SymbolicNode& node, const Formula& a, const Formula& b) {
    using Operation = Formula (*)(const Formula&, const Formula&);
    static const std::unordered_map<std::string_view, Operation> operations{
        {"Add", [](const Formula& x, const Formula& y) { return x + y; }},
        {"Sub", [](const Formula& x, const Formula& y) { return x - y; }},
        {"Mul", [](const Formula& x, const Formula& y) { return x * y; }},
        {"And", [](const Formula& x, const Formula& y) { return x * y; }},
        {"Or", [](const Formula& x, const Formula& y) { return x + y - x * y; }},
        {"Min", [](const Formula& x, const Formula& y) { return minOf(x, y); }},
        {"Max", [](const Formula& x, const Formula& y) { return maxOf(x, y); }},
        {"Div", truncatedDiv},
        {"Mod", modulo},
        {"Less", isLess},
        {"Greater", [](const Formula& x, const Formula& y) { return isLess(y, x); }},
        {"LessOrEqual", [](const Formula& x, const Formula& y) { return 1 - isLess(y, x); }},
        {"GreaterOrEqual", [](const Formula& x, const Formula& y) { return 1 - isLess(x, y); }},
        {"Equal", [](const Formula& x, const Formula& y) {
             return x.is(y) ? Formula(1) : isLess(x, y).is(1) || isLess(y, x).is(1) ? Formula(0) : Formula();
         }}};
    return node.integer("fmod", 0) != 0 ? a - b * truncatedDiv(a, b) : operations.at(node.op())(a, b);
}

Result elementwise(const SymbolicNode& node, const Dims& dims) {
    std::vector<Small> inputs;
    for (std::size_t slot = 0; slot < node.inputCount(); ++slot) {
        std::optional<Small> input = smallInput(node, slot);
        if (!input || node.attribute("axis"))
            return std::nullopt;
        inputs.push_back(std::move(*input));
    }
    return tabulate(dims, [&](const Dims& index) {
        Formula result = inputs.front().at(index, true);
        if (node.op() == "Where")
            return result.number() ? inputs[result.is(0) ? 2 : 1].at(index, true) : Formula();
        for (const Small& other : inputs | std::views::drop(1))
            result = combine(node, result, other.at(index, true));
        return result;
    });
}

Result unary(const SymbolicNode& node, const Dims&) {
    const bool toBool = node.op() == "Cast" && node.integer("to", 0) == dtype::boolean;
    Result elements = node.elements(0);
    for (Formula& element : elements ? std::span(*elements) : std::span<Formula>()) {
        if (toBool)
            element = element.number() ? Formula(element.is(0) ? 0 : 1) : Formula();
        else if (node.op() != "Cast")
            element = node.op() == "Not"   ? 1 - element
                      : node.op() == "Neg" ? element * -1
                                           : maxOf(element, element * -1);
    }
    return elements;
}

Result shape(const SymbolicNode& node, const Dims&) {
    const std::optional<Formulas> input = node.shape(0);
    if (!input)
        return std::nullopt;
    if (node.op() == "Size")
        return Formulas{productOf(*input)};
    const auto bound = [rank = std::ssize(*input)](std::int64_t index) {
        return std::clamp<std::int64_t>(index < 0 ? index + rank : index, 0, rank);
    };
    const std::int64_t start = bound(node.integer("start", 0));
    return Formulas(input->begin() + start, input->begin() + std::max(start, bound(node.integer("end", INT32_MAX))));
}

Result gather(const SymbolicNode& node, const Dims& dims) {
    const std::optional<Small> data = smallInput(node, 0);
    const std::optional<Small> indices = smallInput(node, 1);
    const std::optional<std::size_t> axis = data ? axisIndex(node.integer("axis", 0), data->dims.size()) : std::nullopt;
    if (!data || !indices || !axis || dims.size() + 1 != data->dims.size() + indices->dims.size())
        return std::nullopt;
    return tabulate(dims, [&data = *data, &indices = *indices, axis = *axis](Dims index) {
        const std::int64_t chosen =
            indices.at(std::span(index).subspan(axis, indices.dims.size())).number().value_or(INT32_MAX);
        const auto first = index.begin() + static_cast<std::ptrdiff_t>(axis);
        index.insert(index.erase(first, first + std::ssize(indices.dims)),
                     chosen < 0 ? chosen + data.dims[axis] : chosen);
        return data.at(index);
    });
}

Result slice(const SymbolicNode& node, const Dims& dims) {
    const std::optional<Small> data = smallInput(node, 0);
    const auto runs = data ? sliceRuns(node, formulasOf(data->dims)) : std::nullopt;
    if (!data || !runs || runs->size() != dims.size())
        return std::nullopt;
    return tabulate(dims, [&data = *data, &runs = *runs](Dims index) {
        for (std::size_t axis = 0; axis < index.size(); ++axis)
            index[axis] = (runs[axis].start + Formula(index[axis]) * runs[axis].step).number().value_or(-1);
        return data.at(index);
    });
}

Result concat(const SymbolicNode& node, const Dims& dims) {
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", 1), dims.size());
    std::vector<Small> parts;
    for (std::size_t slot = 0; slot < node.inputCount(); ++slot)
        if (parts.emplace_back(smallInput(node, slot).value_or(Small())).dims.size() != dims.size())
            return std::nullopt;
    if (!axis)
        return std::nullopt;
    return tabulate(dims, [&parts, axis = *axis](Dims index) {
        for (const Small& part : parts) {
            if (index[axis] < part.dims[axis])
                return part.at(index);
            index[axis] -= part.dims[axis];
        }
        return Formula();
    });
}

Result transpose(const SymbolicNode& node, const Dims& dims) {
    const std::optional<Small> data = smallInput(node, 0);
    const Dims order = node.integers("perm", std::views::iota(std::int64_t{0}, std::ssize(dims)) | std::views::reverse |
                                                 std::ranges::to<Dims>());
    if (!data || order.size() != dims.size())
        return std::nullopt;
    return tabulate(dims, [&data = *data, &order](const Dims& index) {
        Dims from(index.size(), -1);
        for (std::size_t axis = 0; axis < index.size(); ++axis)
            from[axisIndex(order[axis], index.size()).value_or(0)] = index[axis];
        return data.at(from);
    });
}

Result expand(const SymbolicNode& node, const Dims& dims) {
    return smallInput(node, 0).transform([&dims](const Small& data) {
        return tabulate(dims, [&data](const Dims& index) { return data.at(index, true); });
    });
}

Result constantOfShape(const SymbolicNode& node, const Dims& dims) {
    const onnx::AttributeProto* value = node.attribute("value");
    if (!value || elementCount(dimsOf(value->t())) != 1 || blobMarker(value->t()))
        return std::nullopt;
    const Tensor tensor = toTensor(value->t());
    return Formulas(elementCount(dims).value_or(0), signExtended(tensor.bitsAt(0), elementType(tensor.type).bits));
}

Result range(const SymbolicNode& node, const Dims& dims) {
    const std::optional<Small> start = smallInput(node, 0);
    const std::optional<Small> step = smallInput(node, 2);
    if (!start || !step || dims.size() != 1)
        return std::nullopt;
    return tabulate(
        dims, [first = start->at({}), step = step->at({})](const Dims& index) { return first + step * index.front(); });
}

/// Only over all elements.
Result reduce(const SymbolicNode& node, const Dims& dims) {
    const Result elements = node.elements(0);
    if (!elements || elements->empty() || elementCount(dims) != 1)
        return std::nullopt;
    Formula result = elements->front();
    for (const Formula& element : *elements | std::views::drop(1))
        result = node.op() == "ReduceProd"  ? result * element
                 : node.op() == "ReduceSum" ? result + element
                 : node.op() == "ReduceMin" ? minOf(result, element)
                                            : maxOf(result, element);
    return Formulas{result};
}

} // namespace

std::optional<Formulas> symbolicElements(const SymbolicNode& node, const Dims& dims) {
    static const auto rules = rulesByOp<Rule>(
        {{"Identity Reshape Squeeze Unsqueeze Flatten",
          [](const SymbolicNode& same, const Dims&) { return same.elements(0); }},
         {"Add Sub Mul Div Mod Min Max And Or Equal Less Greater LessOrEqual GreaterOrEqual Where", elementwise},
         {"ReduceProd ReduceSum ReduceMin ReduceMax", reduce},
         {"Cast Not Neg Abs", unary},
         {"Shape Size", shape},
         {"Gather", gather},
         {"Slice", slice},
         {"Concat", concat},
         {"Transpose", transpose},
         {"Expand", expand},
         {"ConstantOfShape", constantOfShape},
         {"Range", range}});
    const auto rule = rules.find(node.op());
    return rule == rules.end() ? std::nullopt : rule->second(node, dims);
}

} // namespace graft
