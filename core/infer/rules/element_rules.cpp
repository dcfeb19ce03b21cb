// The elements of small tensors, which carry sizes from Shape to Reshape and the like, at every opset.

#include "core/base/text.h"
#include "core/infer/rules/element_arithmetic.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/tensor_proto.h"

#include <numeric>
#include <unordered_map>

namespace graft {
namespace {

/// A small tensor of formulas.
struct Small {
    Dims dims;
    Elements elements;

    /// Unknown outside the tensor. Leading indexes, and those of axes of size 1, are ignored if it `broadcasts`.
    Element at(std::span<const std::int64_t> index, bool broadcasts = false) const {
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

using Result = std::optional<Elements>;
/// Each is given the shape of its output.
using Rule = Result (*)(const SymbolicNode&, const Dims&);

std::optional<Small> smallInput(const SymbolicNode& node, std::size_t slot) {
    Result elements = node.contents(slot);
    const std::optional<Dims> dims = elements ? numbersOf(node.shape(slot)) : std::nullopt;
    return dims && elements ? std::optional(Small{*dims, std::move(*elements)}) : std::nullopt;
}

Elements tabulate(const Dims& dims, const std::function<Element(Dims)>& elementAt) {
    Elements elements(elementCount(dims).value_or(0));
    Dims index(dims.size(), 0);
    for (Element& element : elements) {
        element = elementAt(index);
        for (std::size_t axis = dims.size(); axis-- > 0;) {
            if (++index[axis] < dims[axis])
                break;
            index[axis] = 0;
        }
    }
    return elements;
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
        Element result = inputs.front().at(index, true);
        if (node.op() == "Where") {
            const Element ifTrue = inputs[1].at(index, true);
            const Element ifFalse = inputs[2].at(index, true);
            if (!result.whole().number())
                return Element(select(result.whole(), ifTrue.whole(), ifFalse.whole()));
            return result.whole().is(0) ? ifFalse : ifTrue;
        }
        std::string op = node.op() == "Sum" ? "Add" : node.op();
        if (node.integer("fmod", 0) != 0)
            op = "Fmod";
        for (const Small& other : inputs | std::views::drop(1))
            result = combineElements(op, node.inputType(0), result, other.at(index, true));
        return result;
    });
}

Result unary(const SymbolicNode& node, const Dims&) {
    Result elements = node.contents(0);
    if (!elements)
        return std::nullopt;
    const int to = node.op() == "CastLike" ? node.inputType(1) : static_cast<int>(node.integer("to", 0));
    for (Element& element : *elements)
        element = node.op().starts_with("Cast") ? castElement(element, to)
                                                : changeElement(node.op(), node.inputType(0), element);
    return elements;
}

Result clip(const SymbolicNode& node, const Dims&) {
    Result elements = node.version() >= 11 ? node.contents(0) : std::nullopt;
    for (const std::size_t slot : {1, 2}) {
        if (!elements || !node.has(slot))
            continue;
        const Elements bound = node.contents(slot).value_or(Elements());
        for (Element& element : *elements)
            element = combineElements(slot == 1 ? "Max" : "Min", node.inputType(0), element,
                                      bound.size() == 1 ? bound[0] : Element());
    }
    return elements;
}

Result shape(const SymbolicNode& node, const Dims&) {
    const std::optional<Formulas> input = node.shape(0);
    if (!input)
        return std::nullopt;
    if (node.op() == "Size")
        return Elements{productOf(*input)};
    const auto bound = [rank = std::ssize(*input)](std::int64_t index) {
        return std::clamp<std::int64_t>(index < 0 ? index + rank : index, 0, rank);
    };
    const std::int64_t start = bound(node.integer("start", 0));
    return Elements(input->begin() + start, input->begin() + std::max(start, bound(node.integer("end", INT32_MAX))));
}

Result gather(const SymbolicNode& node, const Dims& dims) {
    const std::optional<Small> data = smallInput(node, 0);
    const std::optional<Small> indices = smallInput(node, 1);
    const std::optional<std::size_t> axis = data ? axisIndex(node.integer("axis", 0), data->dims.size()) : std::nullopt;
    if (!data || !indices || !axis || dims.size() + 1 != data->dims.size() + indices->dims.size())
        return std::nullopt;
    return tabulate(dims, [&data = *data, &indices = *indices, axis = *axis](Dims index) {
        const std::int64_t chosen =
            indices.at(std::span(index).subspan(axis, indices.dims.size())).whole().number().value_or(INT32_MAX);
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
        return Element();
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
    return Elements(elementCount(dims).value_or(0),
                    isFollowedFloat(tensor.type)
                        ? Element::ofReal(tensor.numberAt(0))
                        : Formula(signExtended(tensor.bitsAt(0), elementType(tensor.type).bits)));
}

Result range(const SymbolicNode& node, const Dims& dims) {
    const std::optional<Small> start = smallInput(node, 0);
    const std::optional<Small> step = smallInput(node, 2);
    if (!start || !step || dims.size() != 1)
        return std::nullopt;
    return tabulate(dims, [first = start->at({}).whole(), step = step->at({}).whole()](const Dims& index) {
        return Element(first + step * index.front());
    });
}

/// Only over all elements.
Result reduce(const SymbolicNode& node, const Dims& dims) {
    const Result elements = node.contents(0);
    if (!elements || elements->empty() || elementCount(dims) != 1)
        return std::nullopt;
    // The op that joins two elements: Min for ReduceMin, and so on.
    std::string op = node.op().substr(std::string_view("Reduce").size());
    if (op == "Prod")
        op = "Mul";
    else if (op == "Sum")
        op = "Add";
    Element result = elements->front();
    for (const Element& element : *elements | std::views::drop(1))
        result = combineElements(op, node.inputType(0), result, element);
    return Elements{result};
}

/// Of a vector, as exporters change one size of a shape.
Result scatter(const SymbolicNode& node, const Dims& dims) {
    Result elements = node.contents(0);
    const std::optional<Dims> places = numbersOf(node.elements(1));
    const Result updates = node.contents(2);
    if (!elements || !places || !updates || dims.size() != 1 || places->size() != updates->size() ||
        node.text("reduction", "none") != "none")
        return std::nullopt;
    for (const auto& [place, update] : std::views::zip(*places, *updates))
        if (const std::optional<std::size_t> index = axisIndex(place, elements->size()))
            (*elements)[*index] = update;
    return elements;
}

Result tile(const SymbolicNode& node, const Dims& dims) {
    const std::optional<Small> data = smallInput(node, 0);
    if (!data || data->dims.size() != dims.size() || data->elements.empty())
        return std::nullopt;
    return tabulate(dims, [&data = *data](Dims index) {
        std::ranges::transform(index, data.dims, index.begin(), std::modulus());
        return data.at(index);
    });
}

} // namespace

std::optional<Elements> splitElements(const SymbolicNode& node, std::int64_t first, std::int64_t count) {
    const std::optional<Small> data = smallInput(node, 0);
    if (!data || data->dims.size() != 1)
        return std::nullopt;
    return tabulate({count},
                    [&data = *data, first](const Dims& index) { return data.at(Dims{first + index.front()}); });
}

std::optional<Elements> symbolicElements(const SymbolicNode& node, const Dims& dims) {
    static const auto rules = rulesByOp<Rule>(
        {{"Reshape Squeeze Unsqueeze Flatten", [](const SymbolicNode& same, const Dims&) { return same.contents(0); }},
         {"Add Sum Sub Mul Div Mod Pow Min Max And Or Xor Equal Less Greater LessOrEqual GreaterOrEqual Where",
          elementwise},
         {"ReduceProd ReduceSum ReduceMin ReduceMax", reduce},
         {"Cast CastLike Not Neg Abs Relu Sign Floor Ceil Round Sqrt Reciprocal", unary},
         {"ScatterElements ScatterND", scatter},
         {"Clip", clip},
         {"Tile", tile},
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
