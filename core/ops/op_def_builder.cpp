#include "core/ops/op_def_builder.h"

#include "core/base/text.h"
#include "core/formula/formula.h"
#include "core/ops/literals.h"

#include <QRegularExpression>
#include <onnx/onnx_pb.h>

#include <set>

namespace graft {
namespace {

using Types = std::vector<std::string>;

/// Of "name: rest".
std::pair<std::string, std::string_view> splitSpec(std::string_view spec) {
    const std::size_t colon = spec.find(':');
    const std::string name(trimmed(spec.substr(0, colon)));
    if (colon == std::string_view::npos || !isIdentifier(name))
        fail("It should start with a name and a colon.");
    return {name, trimmed(spec.substr(colon + 1))};
}

bool takeWord(std::string_view& text, std::string_view word) {
    const bool found =
        text.starts_with(word) && text.size() > word.size() && !isIdentifier(text.substr(0, word.size() + 1));
    if (found)
        text = trimmed(text.substr(word.size()));
    return found;
}

/// Of a type's name, a set of them in braces, or a word for many.
Types parseTypes(std::string_view text) {
    Types types;
    if (text == "type" || text == "any")
        return types;
    if (text == "numbertype") {
        for (const ElementType& type : elementTypes())
            if (type.isInteger() || type.kind == ElementType::Kind::Float)
                types.push_back(tensorTypeString(type.number));
        return types;
    }
    const bool isSet = text.starts_with('{') && text.ends_with('}');
    const std::vector<std::string_view> names = isSet ? splitList(text.substr(1, text.size() - 2)) : std::vector{text};
    for (const std::string_view name : names) {
        const ElementType* type = findElementType(name);
        if (!type || type->number == dtype::undefined)
            fail("\"{}\" is neither an element type nor a declared type variable.", name);
        types.push_back(tensorTypeString(type->number));
    }
    if (types.empty())
        fail("The set of types is empty.");
    return types;
}

std::string unquoted(std::string_view text) {
    if (text.size() < 2 || (text.front() != '\'' && text.front() != '"') || text.back() != text.front())
        fail("The string {} should stand in quotes.", text);
    return std::string(text.substr(1, text.size() - 2));
}

onnx::AttributeProto parseDefault(const OpAttribute& attribute, std::string_view text) {
    if (attribute.type != AttributeType::String && attribute.type != AttributeType::Strings)
        return parseAttribute(attribute.name, attribute.type, text);
    onnx::AttributeProto proto = parseAttribute(attribute.name, attribute.type, "");
    if (attribute.type == AttributeType::String)
        proto.set_s(unquoted(text));
    else if (text.starts_with('[') && text.ends_with(']'))
        for (const std::string_view item : splitList(text.substr(1, text.size() - 2)))
            proto.add_strings(unquoted(item));
    else
        fail("A list should stand in brackets.");
    return proto;
}

class SpecReader {
public:
    explicit SpecReader(OpDef op) : m_op(std::move(op)) {}

    void attempt(const std::string& spec, const std::function<void()>& read) {
        try {
            read();
        } catch (const Error& error) {
            m_mistakes.push_back({spec, error.what()});
        }
    }

    void readAttribute(std::string_view spec) {
        auto [name, rest] = splitSpec(spec);
        claim(name);
        const bool isStringSet = rest.starts_with('{') && rest.find_first_of("'\"") != std::string_view::npos;
        if (rest == "type" || rest == "numbertype" || (rest.starts_with('{') && !isStringSet)) {
            // Known first, so that a mistake here is not told again at each use.
            Types& types = m_typeVariables[name];
            types = parseTypes(rest);
            return;
        }
        const bool optional = takeWord(rest, "optional");
        static const QRegularExpression form(
            R"(^(\{[^}]*\}|list\s*\(\s*(\w+)\s*\)|\w+)\s*(?:>=\s*(-?\d+))?\s*(?:=\s*(.+))?$)");
        const QRegularExpressionMatch match = form.match(QString::fromUtf8(rest));
        if (!match.hasMatch())
            fail("It should be a type, then perhaps \">= MINIMUM\", then perhaps \"= DEFAULT\".");
        const std::string kind =
            match.hasCaptured(2) ? match.captured(2).toStdString() + "s" : match.captured(1).toStdString();
        const std::string typeName = kind == "bool" ? "int" : kind;
        OpAttribute attribute{.name = name,
                              .type = isStringSet ? AttributeType::String : attributeTypeNamed(typeName),
                              .required = !optional && !match.hasCaptured(4),
                              .minimum = parseNumber<std::int64_t>(match.captured(3).toStdString())};
        if (attribute.type == AttributeType::Undefined)
            fail("\"{}\" is no attribute type.", match.captured(1).toStdString());
        if (attribute.minimum && attribute.type != AttributeType::Int && !match.hasCaptured(2))
            fail("Only an int or a list can have a minimum.");
        if (isStringSet) {
            for (const std::string_view choice : splitList(std::string_view(kind).substr(1, kind.size() - 2)))
                attribute.choices.push_back(unquoted(choice));
        }
        if (match.hasCaptured(4)) {
            attribute.defaultValue = share(parseDefault(attribute, match.captured(4).toStdString()));
            if (const std::string fault = attribute.faultOf(*attribute.defaultValue); !fault.empty())
                fail("Its default {}.", fault);
        }
        m_op.attributes.push_back(std::move(attribute));
    }

    void readParameter(std::string_view spec, std::vector<OpParameter>& parameters, std::size_t& least) {
        auto [name, rest] = splitSpec(spec);
        claim(name);
        const bool followsVariadic = !parameters.empty() && parameters.back().arity == OpParameter::Arity::Variadic;
        OpParameter& parameter = parameters.emplace_back(name);
        if (takeWord(rest, "optional")) {
            parameter.arity = OpParameter::Arity::Optional;
        } else if (const std::size_t star = rest.find('*'); star != std::string_view::npos) {
            const std::string count(trimmed(rest.substr(0, star)));
            rest = trimmed(rest.substr(star + 1));
            parameter.arity = OpParameter::Arity::Variadic;
            const auto attribute = std::ranges::find(m_op.attributes, count, &OpAttribute::name);
            if (attribute == m_op.attributes.end() || attribute->type != AttributeType::Int)
                fail("The count \"{}\" is not a declared int attr.", count);
            m_counts.insert(count);
            if (const std::int64_t fewest = attribute->minimum.value_or(1); fewest > 0)
                least = parameters.size() - 1 + static_cast<std::size_t>(std::min<std::int64_t>(fewest, 1000));
        } else {
            least = parameters.size();
        }
        const auto variable = m_typeVariables.find(std::string(rest));
        parameter.homogeneous = variable != m_typeVariables.end();
        parameter.types = parameter.homogeneous ? variable->second : parseTypes(rest);
        parameter.typeVariable = rest;
        if (followsVariadic)
            fail("Nothing can follow \"{}\", which takes any number.", parameters[parameters.size() - 2].name);
    }

    void checkWhole(bool deprecated) {
        const auto require = [this](bool holds, const char* message) {
            if (!holds)
                m_mistakes.push_back({"", message});
        };
        const auto likeFirstInput = [this](const OpParameter& other) {
            return other.typeVariable == m_op.inputs.front().typeVariable;
        };
        const bool takesMany = !m_op.inputs.empty() && m_op.inputs.back().arity == OpParameter::Arity::Variadic;
        require(!m_op.name.empty() && !m_op.name.contains(' '), "The op needs a name, without spaces.");
        require(m_op.sinceVersion > 0, "Its version should be 1 or more.");
        require(!deprecated || m_op.deprecatedSince >= m_op.sinceVersion, "It is deprecated before it exists.");
        require(!m_op.isCommutative ||
                    ((takesMany || m_op.inputs.size() > 1) && std::ranges::all_of(m_op.inputs, likeFirstInput)),
                "A commutative op needs two or more inputs of one type.");
        require(!m_op.isAggregate || (takesMany && m_op.inputs.size() == 1 && m_op.outputs.size() == 1 &&
                                      likeFirstInput(m_op.outputs.front())),
                "An aggregate op needs one input of the form \"N * T\" and one output of type T.");
    }

    OpDef read(const std::vector<std::string>& attributes, const std::vector<std::string>& inputs,
               const std::vector<std::string>& outputs, bool deprecated) {
        for (const std::string& spec : attributes)
            attempt(spec, [&] { readAttribute(spec); });
        for (const std::string& spec : inputs)
            attempt(spec, [&] { readParameter(spec, m_op.inputs, m_op.minInputs); });
        for (const std::string& spec : outputs)
            attempt(spec, [&] { readParameter(spec, m_op.outputs, m_op.minOutputs); });
        if (outputs.empty())
            m_mistakes.push_back({"", "It has no output."});
        checkWhole(deprecated);
        if (!m_mistakes.empty())
            throw SpecError(m_op.name, std::move(m_mistakes));
        std::erase_if(m_op.attributes,
                      [this](const OpAttribute& attribute) { return m_counts.contains(attribute.name); });
        std::ranges::sort(m_op.attributes, {}, &OpAttribute::name);
        return std::move(m_op);
    }

private:
    void claim(const std::string& name) {
        if (!m_names.insert(name).second)
            fail("The name \"{}\" is used twice.", name);
    }

    OpDef m_op;
    std::map<std::string, Types> m_typeVariables;
    std::set<std::string> m_names;
    std::set<std::string> m_counts;
    std::vector<SpecError::Mistake> m_mistakes;
};

} // namespace

SpecError::SpecError(const std::string& op, std::vector<Mistake> mistakes)
    : Error(formatted("The declaration of {} has {}. {}", op, counted(mistakes.size(), "mistake"),
                      joined(mistakes, " ",
                             [](const Mistake& mistake) {
                                 return mistake.spec.empty() ? mistake.message
                                                             : formatted("\"{}\": {}", mistake.spec, mistake.message);
                             }))),
      m_mistakes(share(std::move(mistakes))) {}

OpDefBuilder::OpDefBuilder(std::string_view name, int sinceVersion) : m_op{.sinceVersion = sinceVersion} {
    const std::size_t split = name.rfind("::");
    m_op.domain = split == std::string_view::npos ? "" : canonicalDomain(name.substr(0, split));
    m_op.name = split == std::string_view::npos ? name : name.substr(split + 2);
}

OpDefBuilder& OpDefBuilder::Input(std::string spec) {
    m_inputs.push_back(std::move(spec));
    return *this;
}

OpDefBuilder& OpDefBuilder::Output(std::string spec) {
    m_outputs.push_back(std::move(spec));
    return *this;
}

OpDefBuilder& OpDefBuilder::Attr(std::string spec) {
    m_attributes.push_back(std::move(spec));
    return *this;
}

OpDefBuilder& OpDefBuilder::Doc(std::string_view text) {
    (m_op.doc += m_op.doc.empty() ? "" : "\n") += text;
    return *this;
}

OpDefBuilder& OpDefBuilder::Deprecated(int version, std::string why) {
    m_deprecated = true;
    m_op.deprecatedSince = version;
    m_op.deprecation = std::move(why);
    return *this;
}

OpDefBuilder& OpDefBuilder::SetIsCommutative() {
    m_op.isCommutative = true;
    return *this;
}

OpDefBuilder& OpDefBuilder::SetIsAggregate() {
    m_op.isAggregate = true;
    return *this;
}

OpDefBuilder& OpDefBuilder::SetIsStateful() {
    m_op.isStateful = true;
    return *this;
}

OpDefBuilder& OpDefBuilder::SetAllowsUninitializedInput() {
    m_op.allowsUninitializedInput = true;
    return *this;
}

OpDefBuilder& OpDefBuilder::SetShapeFn(ShapeFn shapeFn) {
    m_op.shapeFn = std::move(shapeFn);
    return *this;
}

OpDef OpDefBuilder::Finalize() const {
    return SpecReader(m_op).read(m_attributes, m_inputs, m_outputs, m_deprecated);
}

std::string tensorTypeString(int elementType) {
    return formatted("tensor({})", lowerCase(onnx::TensorProto::DataType_Name(elementType)));
}

std::string withoutTensor(const std::string& typeString) {
    constexpr std::string_view opening = "tensor(";
    return typeString.starts_with(opening) ? typeString.substr(opening.size(), typeString.size() - opening.size() - 1)
                                           : typeString;
}

} // namespace graft
