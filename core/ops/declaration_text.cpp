#include "core/ops/declaration_text.h"

#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/io/text_lines.h"
#include "core/model/topology.h"
#include "core/ops/literals.h"
#include "core/ops/op_def_builder.h"
#include "core/ops/shape_script.h"

#include <onnx/onnx_pb.h>

#include <set>

namespace graft {
namespace {

std::pair<std::string_view, std::string_view> firstWord(std::string_view text) {
    const std::size_t end = std::min(text.find_first_of(" \t"), text.size());
    return {text.substr(0, end), trimmed(text.substr(end))};
}

int parseVersion(std::string_view text) {
    const std::optional<int> version = parseNumber<int>(text);
    if (!version)
        fail("\"{}\" is not a version number.", text);
    return *version;
}

class DeclarationReader {
public:
    std::vector<OpDef> read(const std::vector<TextLine>& lines, const std::string& source) {
        for (const TextLine& line : lines)
            attempt(line.number, [&] { readLine(line); });
        finishOp();
        if (m_mistakes.empty())
            return std::move(m_ops);
        throw LineErrors(source, m_mistakes);
    }

private:
    void attempt(int line, const std::function<void()>& work) {
        try {
            work();
        } catch (const SpecError& error) {
            for (const SpecError::Mistake& mistake : error.mistakes())
                m_mistakes.emplace(mistake.spec.empty() ? line : m_specLines[mistake.spec], mistake.message);
        } catch (const Error& error) {
            m_mistakes.emplace(line, error.what());
        }
    }

    void readLine(const TextLine& written) {
        const TextLine line{written.number, std::string(trimmed(withPlainPunctuation(written.text)))};
        const auto [word, rest] = firstWord(line.text);
        const std::string keyword = lowerCase(word);
        if (keyword == "op") {
            finishOp();
            const auto [name, version] = firstWord(rest);
            m_opLine = line.number;
            m_builder.emplace(name, parseNumber<int>(version).value_or(1));
            if (!version.empty())
                parseVersion(version);
            return;
        }
        if (!m_builder)
            fail("A declaration starts with \"op DOMAIN::NAME\".");
        static const std::map<std::string, OpDefBuilder& (OpDefBuilder::*)(std::string)> specs{
            {"input", &OpDefBuilder::Input}, {"output", &OpDefBuilder::Output}, {"attr", &OpDefBuilder::Attr}};
        static const std::map<std::string, OpDefBuilder& (OpDefBuilder::*)()> flags{
            {"commutative", &OpDefBuilder::SetIsCommutative},
            {"aggregate", &OpDefBuilder::SetIsAggregate},
            {"stateful", &OpDefBuilder::SetIsStateful},
            {"allows-uninitialized-input", &OpDefBuilder::SetAllowsUninitializedInput}};
        if (specs.contains(keyword)) {
            m_specLines[std::string(rest)] = line.number;
            std::invoke(specs.at(keyword), *m_builder, std::string(rest));
        } else if (flags.contains(keyword) && rest.empty()) {
            std::invoke(flags.at(keyword), *m_builder);
        } else if (keyword == "doc") {
            // Prose keeps its own quotes and dashes.
            m_builder->Doc(written.text.starts_with(std::string(word) + ' ') ? firstWord(written.text).second : rest);
        } else if (keyword == "deprecated") {
            m_builder->Deprecated(parseVersion(firstWord(rest).first), std::string(firstWord(rest).second));
        } else if (ShapeScript::isKeyword(keyword)) {
            m_statements.push_back(line);
        } else {
            fail("\"{}\" is none of op, doc, input, output, attr, let, shape, type, require, flops, deprecated and the "
                 "flags.",
                 line.text.substr(0, 40));
        }
    }

    void finishOp() {
        const std::vector<TextLine> statements = std::exchange(m_statements, {});
        if (!m_builder)
            return;
        attempt(m_opLine, [&, &builder = *m_builder] {
            ShapeScript script(builder.Finalize());
            for (const TextLine& line : statements)
                attempt(line.number,
                        [&] { script.add(lowerCase(firstWord(line.text).first), firstWord(line.text).second); });
            OpDef& op = m_ops.emplace_back(script.op());
            if (!statements.empty())
                op.shapeFn = [script = share(std::move(script))](ShapeContext& node) { script->run(node); };
        });
        m_builder.reset();
    }

    std::optional<OpDefBuilder> m_builder;
    int m_opLine = 0;
    std::map<std::string, int> m_specLines;
    std::vector<TextLine> m_statements;
    std::multimap<int, std::string> m_mistakes;
    std::vector<OpDef> m_ops;
};

std::string attributeSpec(const onnx::AttributeProto& attribute) {
    const std::string type(attributeTypeName(static_cast<AttributeType>(attribute.type())));
    return type.ends_with('s') ? formatted("list({})", type.substr(0, type.size() - 1)) : type;
}

} // namespace

std::vector<OpDef> parseDeclarations(const std::string& bytes, const std::string& source) {
    return DeclarationReader().read(textLines(bytes, source), source);
}

std::string draftDeclaration(const Model& model, NodeId id,
                             const std::function<const onnx::TypeProto*(ValueId)>& typeOf) {
    const Node& node = model.node(id);
    std::string text = formatted("op {} {}\n", printable(qualifiedName(node.domain(), node.opType())),
                                 std::max(1, opsetOf(model, node.graph, node.domain())));
    for (const onnx::AttributeProto& attribute : node.proto->attribute())
        text += formatted("    attr {}: optional {}\n", printable(attribute.name()), attributeSpec(attribute));
    const int firstType = elementTypeOf(typeOf(node.input(0)));
    const auto typeSpec = [&](ValueId value) {
        const int type = elementTypeOf(typeOf(value));
        return std::string(value ? "" : "optional ") +
               std::string(type == dtype::undefined || type == firstType ? "T" : elementType(type).name);
    };
    text += "    attr T: type\n";
    for (const auto& [slot, input] : std::views::enumerate(node.inputs)) {
        const std::string untyped = input ? "any" : "optional any";
        text += formatted("    input x{}: {}\n", slot, typeOf(input) ? typeSpec(input) : untyped);
    }
    for (const auto& [slot, output] : std::views::enumerate(node.outputs))
        text += formatted("    output y{}: {}\n", slot, typeSpec(output));
    text += "    # Remove the # and write the real shapes, such as [x0[0], 2*x0[-1], data].\n";
    for (const auto& [slot, output] : std::views::enumerate(node.outputs))
        text += formatted("    # shape y{} = {}\n", slot, node.inputs.empty() ? "[1]" : "x0");
    return text;
}

} // namespace graft
