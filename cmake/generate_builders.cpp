// Writes the typed builders of core/surgery/node_draft.h, one for each op of ONNX's default domain.

#include <onnx/defs/schema.h>

#include <format>
#include <fstream>
#include <map>
#include <print>

namespace {

using Schema = onnx::OpSchema;

/// Empty for what a builder does not take: graphs, types and sparse tensors.
std::string parameterType(onnx::AttributeProto::AttributeType type) {
    static const std::map<onnx::AttributeProto::AttributeType, std::string> types{
        {onnx::AttributeProto::INT, "std::int64_t"},
        {onnx::AttributeProto::FLOAT, "float"},
        {onnx::AttributeProto::STRING, "const std::string&"},
        {onnx::AttributeProto::TENSOR, "const Tensor&"},
        {onnx::AttributeProto::INTS, "const Dims&"},
        {onnx::AttributeProto::FLOATS, "const std::vector<float>&"},
        {onnx::AttributeProto::STRINGS, "const std::vector<std::string>&"}};
    return types.contains(type) ? types.at(type) : "";
}

void writeBuilder(std::ostream& out, const Schema& schema) {
    const std::string& op = schema.Name();
    std::string setters;
    std::uint64_t required = 0;
    std::uint64_t bit = 1;
    const auto addSetter = [&](const std::string& name, const std::string& type, const std::string& effect,
                               bool isRequired) {
        setters += std::format("    {0}Builder<Set | {1}> {2}({3} value) && requires((Set & {1}) == 0) {{\n"
                               "        draft.{4};\n        return {{std::move(draft)}};\n    }}\n",
                               op, bit, name, type, effect);
        required |= isRequired ? bit : 0;
        bit <<= 1;
    };
    for (std::size_t slot = 0; slot < schema.inputs().size(); ++slot) {
        const Schema::FormalParameter& input = schema.inputs()[slot];
        const bool isList = input.GetOption() == Schema::Variadic;
        addSetter(input.GetName(), isList ? "const std::vector<ValueId>&" : "ValueId",
                  std::format("setInput({}, value)", slot),
                  isList ? input.GetMinArity() > 0 : input.GetOption() == Schema::Single);
    }
    for (const auto& [name, attribute] : std::map(schema.attributes().begin(), schema.attributes().end())) {
        if (const std::string type = parameterType(attribute.type); !type.empty())
            addSetter(name, type, std::format("setAttribute(\"{}\", value)", name), attribute.required);
        else if (attribute.required)
            return;
    }
    std::print(out,
               "template <std::uint64_t Set>\nstruct [[nodiscard]] {0}Builder {{\n    NodeDraft draft;\n\n{1}"
               "    ValueId build(ValueId output = {{}}) && requires((Set & {2}) == {2}) {{\n"
               "        return draft.build({{output}}).front();\n    }}\n"
               "    std::vector<ValueId> build(std::vector<ValueId> outputs) && requires((Set & {2}) == {2}) {{\n"
               "        return draft.build(std::move(outputs));\n    }}\n}};\n"
               "inline {0}Builder<0> {0}(GraphWriter& graph) {{\n    return {{{{graph, \"{0}\", {3}}}}};\n}}\n\n",
               op, setters, required, schema.since_version());
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 2)
        return 2;
    std::map<std::string, Schema> schemas;
    for (const Schema& schema : onnx::OpSchemaRegistry::get_all_schemas())
        if (schema.domain().empty() && !schema.deprecated())
            schemas.emplace(schema.Name(), schema);
    std::ofstream out(argv[1]);
    out << "// Generated from ONNX's schemas.\n#pragma once\n#include \"core/surgery/node_draft.h\"\n\nnamespace "
           "graft::ops {\n\n";
    for (const auto& [name, schema] : schemas)
        writeBuilder(out, schema);
    out << "} // namespace graft::ops\n" << std::flush;
    return out ? 0 : 1;
}
