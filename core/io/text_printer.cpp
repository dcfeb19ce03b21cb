#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/onnx_text.h"
#include "core/model/tensor_proto.h"

#include <onnx/defs/parser.h>

#include <cmath>

namespace graft {
namespace {

bool isWord(std::string_view text) {
    const auto isLetter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
    return !text.empty() && isLetter(text.front()) &&
           std::ranges::all_of(text, [&](char c) { return isLetter(c) || (c >= '0' && c <= '9'); });
}

/// The parser would take it for a type or a number.
bool isReserved(const std::string& word) {
    const std::string lower = lowerCase(word.substr(0, word.find('_')));
    return onnx::PrimitiveTypeNameMap::IsTypeName(word) ||
           std::ranges::contains(splitList("seq map optional sparse inf infinity nan", ' '), lower);
}

std::string inQuotes(std::string_view text) {
    if (text.contains('\0'))
        fail("ONNX text cannot hold a string with a null character.");
    std::string quoted = "\"";
    for (const char c : text)
        (quoted += c == '"' || c == '\\' ? "\\" : "") += c;
    return quoted + '"';
}

std::string nameText(const std::string& name) {
    return isWord(name) && !isReserved(name) ? name : inQuotes(name);
}

/// The parser refuses a subnormal number unless every digit is there.
template <class Real>
std::string realText(Real number) {
    if (std::isnan(number))
        return "nan";
    const std::string text =
        std::fpclassify(number) == FP_SUBNORMAL ? formatted("{:.800g}", number) : formatted("{}", number);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string elementName(int type) {
    if (elementType(type).kind == ElementType::Kind::Unknown)
        fail("ONNX text has no word for the element type {}.", type);
    return onnx::PrimitiveTypeNameMap::ToString(type);
}

template <class TensorType>
std::string tensorTypeText(const TensorType& type) {
    const std::string dims = joined(type.shape().dim(), ", ", [](const onnx::TensorShapeProto::Dimension& dim) {
        if (dim.has_dim_value())
            return std::to_string(dim.dim_value());
        return dim.dim_param().empty() ? "?" : nameText(dim.dim_param());
    });
    return elementName(type.elem_type()) + (type.has_shape() && dims.empty() ? "" : "[" + dims + "]");
}

std::string typeLiteral(const onnx::TypeProto& type) {
    switch (type.value_case()) {
    case onnx::TypeProto::kTensorType:
        return tensorTypeText(type.tensor_type());
    case onnx::TypeProto::kSparseTensorType:
        return formatted("sparse_tensor({})", tensorTypeText(type.sparse_tensor_type()));
    case onnx::TypeProto::kSequenceType:
        return formatted("seq({})", typeLiteral(type.sequence_type().elem_type()));
    case onnx::TypeProto::kOptionalType:
        return formatted("optional({})", typeLiteral(type.optional_type().elem_type()));
    case onnx::TypeProto::kMapType:
        return formatted("map({}, {})", elementName(type.map_type().key_type()),
                         typeLiteral(type.map_type().value_type()));
    default:
        fail("ONNX text has no word for one of the model's types.");
    }
}

std::string infoText(const onnx::ValueInfoProto& info) {
    return (info.type().value_case() == onnx::TypeProto::VALUE_NOT_SET ? "" : typeLiteral(info.type()) + " ") +
           nameText(info.name());
}

template <class Proto>
std::string opsetsText(const Proto& proto) {
    return formatted("opset_import: [{}]",
                     joined(proto.opset_import(), ", ", [](const onnx::OperatorSetIdProto& opset) {
                         return formatted("{} : {}", inQuotes(opset.domain()), opset.version());
                     }));
}

std::string headerText(std::string first, std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
    for (const auto& [key, text] : fields)
        if (!text.empty())
            first += formatted(",\n {}: {}", key, inQuotes(text));
    return "<" + first;
}

class Printer {
public:
    Printer(const Model& model, std::size_t maxElements) : m_model(model), m_maxElements(maxElements) {}

    std::string print(const onnx::ModelProto& proto) {
        std::string text = headerText(formatted("ir_version: {}, {}", proto.ir_version(), opsetsText(proto)),
                                      {{"producer_name", proto.producer_name()},
                                       {"producer_version", proto.producer_version()},
                                       {"domain", proto.domain()},
                                       {"doc_string", proto.doc_string()}});
        if (proto.model_version() != 0)
            text += formatted(",\n model_version: {}", proto.model_version());
        if (!proto.metadata_props().empty())
            text += formatted(",\n metadata_props: [{}]",
                              joined(proto.metadata_props(), ", ", [](const onnx::StringStringEntryProto& entry) {
                                  return inQuotes(entry.key()) + ": " + inQuotes(entry.value());
                              }));
        if (!proto.training_info().empty())
            fail("ONNX text has no words for training information.");
        text += ">\n" + nameText(proto.graph().name()) + graphText(proto.graph()) + "\n";
        for (const onnx::FunctionProto& function : proto.functions())
            text += "\n" + print(function);
        return text;
    }

    std::string print(const onnx::FunctionProto& function) {
        std::vector<std::string> attributes(function.attribute().begin(), function.attribute().end());
        for (const onnx::AttributeProto& attribute : function.attribute_proto())
            attributes.push_back(print(attribute));
        return formatted("{}>\n{}{} ({}) => ({}) {}\n",
                         headerText(opsetsText(function), {{"domain", function.domain()},
                                                           {"overload", function.overload()},
                                                           {"doc_string", function.doc_string()}}),
                         nameText(function.name()), attributes.empty() ? "" : " <" + joined(attributes, ", ") + ">",
                         joined(function.input(), ", ", nameText), joined(function.output(), ", ", nameText),
                         nodesText(function.node()));
    }

    std::string print(const onnx::NodeProto& node) {
        // The parser splits the op from its domain at the last dot.
        const std::string op = (canonicalDomain(node.domain()).empty() ? "" : node.domain() + ".") + node.op_type();
        if (!isWord(node.op_type()) || !std::ranges::all_of(splitList(op, '.'), isWord) ||
            (!node.overload().empty() && !isWord(node.overload())))
            fail("ONNX text cannot name the op \"{}\", which is not made of plain words. If it is a function, inline "
                 "removes it.",
                 op);
        const std::string attributes =
            joined(node.attribute(), ", ", [this](const onnx::AttributeProto& attribute) { return print(attribute); });
        return formatted("{}{} = {}{}{} ({})", node.name().empty() ? "" : "[" + nameText(node.name()) + "] ",
                         joined(node.output(), ", ", nameText), op,
                         node.overload().empty() ? "" : ":" + node.overload(),
                         attributes.empty() ? "" : " <" + attributes + ">", joined(node.input(), ", ", nameText));
    }

    std::string print(const onnx::AttributeProto& attribute) {
        const std::string& name = attribute.name();
        const std::string& type = onnx::AttributeTypeNameMap::ToString(attribute.type());
        if (!isWord(name))
            fail("ONNX text cannot name the attribute \"{}\".", name);
        if (!attribute.ref_attr_name().empty())
            return formatted("{}: {} = @{}", name, type, nameText(attribute.ref_attr_name()));
        const auto list = [&](const std::string& items) {
            return formatted("{}{} = [{}]", name, items.empty() ? ": " + type : "", items);
        };
        switch (attribute.type()) {
        case onnx::AttributeProto::INT:
            return formatted("{} = {}", name, attribute.i());
        case onnx::AttributeProto::FLOAT:
            return name + " = " + realText(attribute.f());
        case onnx::AttributeProto::STRING:
            return name + " = " + inQuotes(attribute.s());
        case onnx::AttributeProto::INTS:
            return list(joined(attribute.ints(), ", ", [](std::int64_t number) { return std::to_string(number); }));
        case onnx::AttributeProto::FLOATS:
            return list(joined(attribute.floats(), ", ", realText<float>));
        case onnx::AttributeProto::STRINGS:
            return list(joined(attribute.strings(), ", ", inQuotes));
        case onnx::AttributeProto::TENSOR:
            return name + " = " + tensorText(attribute.t(), "");
        case onnx::AttributeProto::TYPE_PROTO:
            return name + " = " + typeLiteral(attribute.tp());
        case onnx::AttributeProto::GRAPH:
            return name + " = " + (nameText(attribute.g().name()).starts_with('"') ? name : attribute.g().name()) +
                   graphText(attribute.g());
        default:
            fail("ONNX text has no words for the attribute {}, of type {}.", name, type);
        }
    }

private:
    std::string tensorText(const onnx::TensorProto& proto, const std::string& label) const {
        const std::string dims = joined(proto.dims(), ", ", [](std::int64_t dim) { return std::to_string(dim); });
        const std::string head = elementName(proto.data_type()) + (dims.empty() ? "" : "[" + dims + "]") + label;
        if (elementCount(dimsOf(proto)) > m_maxElements)
            return head + " {}";
        Tensor tensor = loadTensor(m_model, proto);
        const ElementType& type = elementType(tensor.type);
        // As in the proto's own fields: small floats go by their bits, and types under 8 bits by packed bytes.
        if (type.kind == ElementType::Kind::Complex)
            tensor = {type.bits == 64 ? dtype::float32 : dtype::float64,
                      {2 * static_cast<std::int64_t>(tensor.count())},
                      tensor.bytes};
        else if (type.isReal() && type.bits < 8)
            tensor = {dtype::uint8, {std::ssize(tensor.bytes.view())}, tensor.bytes};
        return head + " {" +
               joined(std::views::iota(std::size_t{0}, tensor.count()), ", ",
                      [&](std::size_t i) {
                          if (tensor.type == dtype::float32 || tensor.type == dtype::float64)
                              return tensor.type == dtype::float32 ? realText(static_cast<float>(tensor.numberAt(i)))
                                                                   : realText(tensor.numberAt(i));
                          if (tensor.type == dtype::string)
                              return inQuotes(tensor.strings[i]);
                          return elementType(tensor.type).isInteger() ? tensor.textAt(i)
                                                                      : std::to_string(tensor.bitsAt(i));
                      }) +
               "}";
    }

    std::string nodesText(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
        const std::string outer = std::exchange(m_newLine, m_newLine + "    ");
        std::string text = "{";
        for (const onnx::NodeProto& node : nodes)
            text += m_newLine + print(node);
        m_newLine = outer;
        return text + outer + "}";
    }

    std::string graphText(const onnx::GraphProto& graph) {
        if (!graph.sparse_initializer().empty())
            fail("ONNX text has no words for a sparse weight such as \"{}\".",
                 graph.sparse_initializer(0).values().name());
        std::vector<std::string> inner;
        for (const onnx::TensorProto& weight : graph.initializer())
            inner.push_back(tensorText(weight, " " + nameText(weight.name()) + " ="));
        for (const onnx::ValueInfoProto& info : graph.value_info())
            inner.push_back(infoText(info));
        return formatted(" ({}) => ({}){}{}", joined(graph.input(), ", ", infoText),
                         joined(graph.output(), ", ", infoText),
                         inner.empty() ? " " : m_newLine + "<" + joined(inner, "," + m_newLine + " ") + ">" + m_newLine,
                         nodesText(graph.node()));
    }

    const Model& m_model;
    std::size_t m_maxElements;
    std::string m_newLine = "\n";
};

} // namespace

std::string toText(const Model& model, const onnx::ModelProto& proto, std::size_t maxElements) {
    return Printer(model, maxElements).print(proto);
}

std::string toText(const Model& model, const onnx::FunctionProto& proto) {
    return Printer(model, maxElementsShown).print(proto);
}

std::string toText(const Model& model, const onnx::NodeProto& proto) {
    return Printer(model, maxElementsShown).print(proto);
}

std::string toText(const Model& model, const onnx::AttributeProto& proto) {
    return Printer(model, maxElementsShown).print(proto);
}

} // namespace graft
