#include "core/ops/literals.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/model/limits.h"
#include "core/model/tensor_proto.h"
#include "core/ops/attribute_hints.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

constexpr auto typeNames = std::to_array<std::string_view>({"undefined", "float", "int", "string", "tensor", "graph",
                                                            "floats", "ints", "strings", "tensors", "graphs",
                                                            "sparse tensor", "sparse tensors", "type", "types"});

bool isBracketed(std::string_view text) {
    return text.size() >= 2 &&
           ((text.front() == '[' && text.back() == ']') || (text.front() == '(' && text.back() == ')'));
}

std::string_view withoutBrackets(std::string_view text) {
    text = trimmed(text);
    return isBracketed(text) ? text.substr(1, text.size() - 2) : text;
}

/// Numbers may also be separated by spaces alone, and a comma may end the list, as in Python's `(1,)`. A line end
/// separates them too.
std::vector<std::string> numberItems(std::string_view text) {
    const std::string plain = withPlainPunctuation(text);
    const char separator = plain.contains(',') ? ',' : ' ';
    std::vector<std::string> items;
    for (const std::string_view line : splitList(withoutBrackets(plain), '\n')) {
        std::vector<std::string_view> pieces = splitList(line, separator);
        if (separator == ' ')
            std::erase(pieces, std::string_view());
        else if (!pieces.empty() && pieces.back().empty())
            pieces.pop_back();
        items.insert(items.end(), pieces.begin(), pieces.end());
    }
    return items;
}

/// A backslash keeps the next character, so that an item can hold a comma or end in a space. `""` is an empty item.
std::vector<std::string> stringItems(std::string_view text) {
    text = trimmed(text).starts_with('[') ? withoutBrackets(text) : text;
    std::vector<std::string> items;
    for (std::size_t start = 0; !trimmed(text).empty() && start <= text.size();) {
        std::string item;
        std::size_t solid = 0;
        std::size_t at = std::min(text.find_first_not_of(' ', start), text.size());
        const bool isEmpty = text.substr(at).starts_with("\"\"");
        for (at += isEmpty ? 2 : 0; at < text.size() && text[at] != ','; ++at) {
            const bool escaped = text[at] == '\\' && at + 1 < text.size();
            item += text[escaped ? ++at : at];
            solid = escaped || item.back() != ' ' ? item.size() : solid;
        }
        items.push_back(item.substr(0, solid));
        start = at + 1;
    }
    return items;
}

std::string stringItem(std::string_view item) {
    std::string text;
    for (std::size_t at = 0; at < item.size(); ++at) {
        const bool atEdge = at == 0 || at + 1 == item.size();
        if (item[at] == ',' || item[at] == '\\' || (atEdge && std::string_view(" [\"").contains(item[at])))
            text += '\\';
        text += item[at];
    }
    return item.empty() ? "\"\"" : text;
}

template <class Number>
Number requireNumber(std::string_view text) {
    const auto number = parseNumber<Number>(withPlainPunctuation(text));
    if (!number)
        fail("\"{}\" is not {}.", text, std::is_integral_v<Number> ? "a whole number" : "a float32 number");
    return *number;
}

std::int64_t parseInt(const std::string& attribute, std::string_view text) {
    const std::string lower = lowerCase(trimmed(text));
    if (lower == "true" || lower == "false")
        return lower == "true" ? 1 : 0;
    if (isElementTypeAttribute(attribute) && !parseNumber<std::int64_t>(text))
        return parseElementType(text);
    return requireNumber<std::int64_t>(text);
}

/// `float32[1,3] rest`, taken apart. The type is null if the text does not start with one.
struct TypedText {
    const ElementType* type = nullptr;
    std::optional<std::string_view> shape;
    std::string_view rest;
};

TypedText splitType(std::string_view text) {
    text = trimmed(text);
    const std::size_t end = std::min(text.find_first_of("[ "), text.size());
    TypedText typed{findElementType(text.substr(0, end)), std::nullopt, text};
    if (!typed.type)
        return typed;
    typed.rest = text.substr(end);
    if (const std::size_t close = typed.rest.find(']');
        typed.rest.starts_with('[') && close != std::string_view::npos) {
        typed.shape = typed.rest.substr(0, close + 1);
        typed.rest.remove_prefix(close + 1);
    }
    typed.rest = trimmed(typed.rest);
    return typed;
}

std::optional<std::string> typeLiteral(const onnx::TypeProto& type) {
    const onnx::TypeProto& inner = type.has_sequence_type() ? type.sequence_type().elem_type() : type;
    if (!inner.has_tensor_type())
        return std::nullopt;
    std::string text(elementType(inner.tensor_type().elem_type()).name);
    if (const onnx::TensorShapeProto& shape = inner.tensor_type().shape(); inner.tensor_type().has_shape())
        text += shape.dim().empty() ? "[]" : "[" + shapeLiteral(shape) + "]";
    return type.has_sequence_type() ? "sequence<" + text + ">" : text;
}

std::string elementList(const Tensor& tensor) {
    return joined(std::views::iota(std::size_t{0}, tensor.count()), ", ", [&](std::size_t i) {
        return tensor.type == dtype::string ? stringItem(tensor.strings[i]) : tensor.textAt(i);
    });
}

} // namespace

int parseElementType(std::string_view text) {
    const ElementType* type = findElementType(text);
    if (!type)
        fail("\"{}\" is not an element type. There are {}.", text,
             joined(elementTypes(), ", ", [](const ElementType& each) { return std::string(each.name); }));
    return type->number;
}

onnx::TypeProto parseType(std::string_view text) {
    onnx::TypeProto type;
    text = trimmed(text);
    if (constexpr std::string_view opening = "sequence<"; text.starts_with(opening) && text.ends_with('>')) {
        text = text.substr(opening.size(), text.size() - opening.size() - 1);
        type.mutable_sequence_type();
    }
    const TypedText typed = splitType(text);
    if (!typed.type || !typed.rest.empty())
        fail("\"{}\" is not a type such as float32[batch,3] or sequence<int64>.", text);
    onnx::TypeProto& inner = type.has_sequence_type() ? *type.mutable_sequence_type()->mutable_elem_type() : type;
    inner.mutable_tensor_type()->set_elem_type(typed.type->number);
    if (typed.shape)
        *inner.mutable_tensor_type()->mutable_shape() = parseShape(*typed.shape);
    return type;
}

std::string_view attributeTypeName(AttributeType type) {
    return typeNames.at(static_cast<std::size_t>(type));
}

AttributeType attributeTypeNamed(std::string_view name) {
    const auto* const found = std::ranges::find(typeNames, lowerCase(name));
    return found == typeNames.end() ? AttributeType::Undefined : static_cast<AttributeType>(found - typeNames.begin());
}

AttributeType guessAttributeType(std::string_view text) {
    const std::vector<std::string> items = numberItems(text);
    const bool isList = items.size() > 1 || isBracketed(trimmed(text));
    if (items.empty() && !isList)
        return AttributeType::String;
    if (std::ranges::all_of(items, [](std::string_view item) { return parseNumber<std::int64_t>(item).has_value(); }))
        return isList ? AttributeType::Ints : AttributeType::Int;
    if (std::ranges::all_of(items, [](std::string_view item) { return parseNumber<double>(item).has_value(); }))
        return isList ? AttributeType::Floats : AttributeType::Float;
    return AttributeType::String;
}

onnx::AttributeProto parseAttribute(const std::string& name, AttributeType type, std::string_view text,
                                    int elementType) {
    onnx::AttributeProto attribute;
    attribute.set_name(name);
    attribute.set_type(static_cast<onnx::AttributeProto::AttributeType>(type));
    switch (type) {
    case AttributeType::Float:
        attribute.set_f(requireNumber<float>(text));
        break;
    case AttributeType::Int:
        attribute.set_i(parseInt(name, text));
        break;
    case AttributeType::String:
        attribute.set_s(text);
        break;
    case AttributeType::Tensor:
        *attribute.mutable_t() = toProto(parseTensor(text, elementType));
        break;
    case AttributeType::Type:
        *attribute.mutable_tp() = parseType(text);
        break;
    case AttributeType::Floats:
        for (const std::string_view item : numberItems(text))
            attribute.add_floats(requireNumber<float>(item));
        break;
    case AttributeType::Ints:
        for (const std::string_view item : numberItems(text))
            attribute.add_ints(requireNumber<std::int64_t>(item));
        break;
    case AttributeType::Strings:
        for (const std::string& item : stringItems(text))
            attribute.add_strings(item);
        break;
    default:
        fail("An attribute of type {} cannot be typed as text.", attributeTypeName(type));
    }
    return attribute;
}

std::optional<std::string> attributeText(const Model& model, const onnx::AttributeProto& attribute) {
    constexpr std::uint64_t largestTensor = 256;
    const auto number = [](auto value) { return formatted("{}", value); };
    switch (static_cast<AttributeType>(attribute.type())) {
    case AttributeType::Float:
        return number(attribute.f());
    case AttributeType::Int:
        return number(attribute.i());
    case AttributeType::String:
        return attribute.s();
    case AttributeType::Floats:
        return joined(attribute.floats(), ", ", number);
    case AttributeType::Ints:
        return joined(attribute.ints(), ", ", number);
    case AttributeType::Strings:
        return joined(attribute.strings(), ", ", stringItem);
    case AttributeType::Type:
        return typeLiteral(attribute.tp());
    case AttributeType::Tensor:
        if (model.blobOf(attribute.t()) || elementCount(dimsOf(attribute.t())) > largestTensor ||
            !dataProblem(model, attribute.t()).empty())
            return std::nullopt;
        return tensorText(toTensor(attribute.t()));
    default:
        return std::nullopt;
    }
}

Tensor parseTensor(std::string_view text, int elementType) {
    const TypedText typed = splitType(text);
    int type = typed.type ? typed.type->number : elementType;
    if (type == dtype::undefined) {
        const AttributeType looks = guessAttributeType(typed.rest);
        type = looks == AttributeType::Int || looks == AttributeType::Ints ? dtype::int64 : dtype::float32;
    }
    std::vector<std::string> items = stringItems(typed.rest);
    if (type != dtype::string)
        items = numberItems(typed.rest);

    Dims dims;
    if (typed.shape)
        for (const std::string_view dim : numberItems(*typed.shape))
            dims.push_back(requireNumber<std::int64_t>(dim));
    else if (items.size() != 1 || isBracketed(typed.rest))
        dims.push_back(std::ssize(items));
    if (dims.size() > limits::rank)
        fail("The rank is {}, and Graft's limit is {}.", dims.size(), limits::rank);
    if (elementCount(dims) != items.size())
        fail("The shape {} does not fit {}.", dimsText(dims), counted(items.size(), "element"));
    TensorBuilder builder(type);
    for (const std::string& item : items)
        builder.addText(item);
    return builder.finish(std::move(dims));
}

std::string tensorText(const Tensor& tensor) {
    const std::string dims = joined(tensor.dims, ",", [](std::int64_t dim) { return std::to_string(dim); });
    return formatted("{}[{}] {}", elementType(tensor.type).name, dims, elementList(tensor));
}

std::string elementsText(const Tensor& tensor) {
    return tensor.dims.empty() ? elementList(tensor) : "[" + elementList(tensor) + "]";
}

onnx::TensorShapeProto parseShape(std::string_view text) {
    // A number beside a no-break space would pass for a name.
    const std::string plain = withPlainPunctuation(text);
    text = plain;
    onnx::TensorShapeProto shape;
    if (lowerCase(trimmed(text)) == "scalar")
        return shape;
    // Brackets around the whole, but not those of a formula such as "(h+1)//2,(w+1)".
    text = trimmed(text);
    if (isBracketed(text) && (text.front() == '[' || text.find(')') + 1 == text.size()))
        text = withoutBrackets(text);
    if (!text.contains(',') &&
        (text.contains("×") ||
         (text.contains('x') && text.find_first_not_of("0123456789x") == std::string_view::npos && text != "x")))
        fail("\"{}\" is not a shape: separate its dimensions with commas.", text);
    for (const std::string_view item : splitList(text)) {
        onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
        const auto size = parseNumber<std::int64_t>(item);
        if (item == "?" || size == -1)
            continue;
        if (item.empty() || (size ? *size < 0 : item.find_first_not_of("0123456789.-+ ") == std::string_view::npos))
            fail("\"{}\" is not a shape: \"{}\" is neither a size, a name nor \"?\".", text, item);
        if (size)
            dim.set_dim_value(*size);
        else
            dim.set_dim_param(item);
    }
    if (shape.dim_size() > limits::rank)
        fail("The rank is {}, and Graft's limit is {}.", shape.dim_size(), limits::rank);
    return shape;
}

std::string shapeLiteral(const onnx::TensorShapeProto& shape) {
    if (shape.dim().empty())
        return "scalar";
    return joined(shape.dim(), ", ", [](const onnx::TensorShapeProto::Dimension& dim) {
        if (dim.has_dim_value())
            return std::to_string(dim.dim_value());
        return dim.dim_param().empty() ? "?" : dim.dim_param();
    });
}

} // namespace graft
