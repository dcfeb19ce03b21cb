#include "core/infer/symbols.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/model/type_text.h"

#include <onnx/onnx_pb.h>

#include <set>
#include <unordered_map>
#include <unordered_set>

namespace graft {
namespace {

bool isNamed(const onnx::TensorShapeProto::Dimension& dim) {
    return !isPlaceholderName(dim.dim_param()) && !isOpaque(dim.dim_param());
}

/// The meaning of a declared name that is a formula over other declared names. Unknown for any other.
Formula declaredFormula(const std::string& text, const std::function<bool(const std::string&)>& isDeclared,
                        const DimValues& values) {
    if (text.empty() || isSizeName(text) || parseNumber<std::int64_t>(text))
        return {};
    return Formula::parse(text, [&](const std::string& name) -> Formula {
        if (!isDeclared(name))
            return {};
        const auto value = values.find(name);
        return value == values.end() ? Formula::symbol(name) : value->second;
    });
}

/// An identifier, so that it can stand in a formula.
std::string identifierFor(const std::string& inputName) {
    std::string name = inputName;
    std::ranges::replace_if(name, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '_');
    return name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0 ? "_" + name : name;
}

} // namespace

struct InputTypes::Names {
    std::unordered_set<std::string> declared;
    /// For each required input, how many earlier ones give the same identifier, as "a.b" and "a:b" do.
    std::unordered_map<ValueId, std::size_t> namesakes;

    std::string madeUp(const Model& model, ValueId input, int axis) const {
        std::string name = formatted("{}_{}", identifierFor(model.value(input).name), axis);
        if (const auto earlier = namesakes.find(input); earlier != namesakes.end())
            name.append(earlier->second, '_');
        while (declared.contains(name))
            name += '_';
        return name;
    }
};

const InputTypes::Names& InputTypes::names() {
    if (m_names)
        return *m_names;
    Names names;
    for (const Port& port : m_model.graph(m_model.main()).inputs)
        for (const onnx::TensorShapeProto::Dimension& dim : port.info->type().tensor_type().shape().dim())
            names.declared.insert(dim.dim_param());
    std::unordered_map<std::string, std::size_t> counts;
    for (const ValueId input : requiredInputs(m_model))
        names.namesakes.emplace(input, counts[identifierFor(m_model.value(input).name)]++);
    m_names = share(std::move(names));
    return *m_names;
}

bool InputTypes::isFormula(const std::string& name) {
    const auto isDeclared = [this](const std::string& part) { return names().declared.contains(part); };
    return declaredFormula(name, isDeclared, {}).isKnown();
}

bool isPlaceholderName(std::string_view name) {
    static const auto placeholders = splitList("? * - _ -1 none null nil unk unknown undefined dynamic any", ' ');
    return name.empty() || std::ranges::contains(placeholders, lowerCase(trimmed(name)));
}

std::vector<ValueId> requiredInputs(const Model& model) {
    std::vector<ValueId> inputs;
    for (const Port& port : model.graph(model.main()).inputs)
        if (!model.value(port.value).isWeight())
            inputs.push_back(port.value);
    return inputs;
}

onnx::TypeProto inputType(const Model& model, ValueId input, const DimValues& values) {
    return InputTypes(model).of(input, values);
}

onnx::TypeProto InputTypes::of(ValueId input, const DimValues& values) {
    const auto isDeclared = [this](const std::string& name) { return names().declared.contains(name); };
    const Shared<onnx::ValueInfoProto>& declared = m_model.value(input).declared;
    onnx::TypeProto type = declared ? declared->type() : onnx::TypeProto();
    if (!type.tensor_type().has_shape())
        return type;
    int axis = 0;
    for (onnx::TensorShapeProto::Dimension& dim : *type.mutable_tensor_type()->mutable_shape()->mutable_dim()) {
        if (!isNamed(dim) && (!dim.has_dim_value() || dim.dim_value() < 0))
            dim.set_dim_param(names().madeUp(m_model, input, axis));
        if (const Formula formula = declaredFormula(dim.dim_param(), isDeclared, values);
            formula.number().value_or(0) >= 0)
            writeDim(formula, dim);
        if (const auto value = values.find(dim.dim_param()); value != values.end())
            dim.set_dim_value(value->second);
        ++axis;
    }
    return type;
}

std::vector<Symbol> inputSymbols(const Model& model) {
    std::vector<Symbol> symbols;
    std::set<std::string> seen;
    InputTypes types(model);
    for (const ValueId input : requiredInputs(model)) {
        const onnx::TypeProto type = types.of(input);
        for (int axis = 0; axis < type.tensor_type().shape().dim_size(); ++axis) {
            const std::string& name = type.tensor_type().shape().dim(axis).dim_param();
            if (!name.empty() && seen.insert(name).second && !types.isFormula(name))
                symbols.push_back(
                    {name, input, axis, !isNamed(shapeOf(&model.value(input).declared->type())->dim(axis))});
        }
    }
    return symbols;
}

DimValues parseDimValues(const Model& model, const std::vector<std::string>& assignments) {
    DimValues values;
    const std::vector<Symbol> symbols = inputSymbols(model);
    const std::set<std::string> names(std::from_range, symbols | std::views::transform(&Symbol::name));
    for (const std::string_view assignment : assignments) {
        const std::size_t equals = assignment.rfind('=');
        const auto size = parseNumber<std::int64_t>(assignment.substr(equals + 1));
        if (equals == std::string_view::npos || !size || *size < 0)
            fail("\"{}\" is not of the form NAME=N, with a size N of 0 or more.", assignment);
        const std::string name(trimmed(assignment.substr(0, equals)));
        if (symbols.empty())
            fail("There is no dimension \"{}\": all the model's inputs have fixed sizes.", name);
        if (!names.contains(name))
            fail("No input has a dimension \"{}\". There are: {}.", name,
                 joined(symbols, ", ", [](const Symbol& symbol) { return symbol.name; }));
        values[name] = *size;
    }
    return values;
}

} // namespace graft
