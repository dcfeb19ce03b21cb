#include "core/edit/parameter.h"

#include "core/base/text.h"
#include "core/infer/symbols.h"
#include "core/model/element_type.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"

namespace graft {
namespace {

using ParameterType = Parameter::Type;

std::string rangeText(int min, int max) {
    if (min == std::numeric_limits<int>::min())
        return "a whole number";
    if (max == std::numeric_limits<int>::max())
        return formatted("a whole number from {} up", min);
    return formatted("a whole number from {} to {}", min, max);
}

Words portsFitting(ParameterType type, const Model& model, GraphId graph) {
    // The inputs of a body are fed by its node, so a command that takes an input means one of the model's.
    const bool isInBody = static_cast<bool>(model.graph(graph).owner);
    const Graph& holder = model.graph(type == ParameterType::Input && isInBody ? model.main() : graph);
    const IdList<Port>& ports = type == ParameterType::Input ? holder.inputs : holder.outputs;
    Words names;
    for (const Port& port : ports)
        if (fitsParameter(type, model, graph, port.value))
            names.push_back(model.value(port.value).name);
    return names;
}

/// The outputs come first, then the inputs, since those are what users know by name. Constants come last.
Words valuesFitting(ParameterType type, const Model& model, GraphId graph) {
    Words outputs;
    Words inputs;
    Words others;
    Words constants;
    for (const ValueId id : model.values()) {
        const Value& value = model.value(id);
        if (!isWithin(model, graph, value.graph) || !fitsParameter(type, model, graph, id))
            continue;
        if (!model.returnedBy(id).empty())
            outputs.push_back(value.name);
        else if (model.isInput(id) && !value.isWeight())
            inputs.push_back(value.name);
        else if (isConstant(model, id))
            constants.push_back(value.name);
        else
            others.push_back(value.name);
    }
    outputs.append_range(inputs);
    outputs.append_range(others);
    outputs.append_range(constants);
    return outputs;
}

/// The Constants come last.
Words nodeNames(const Model& model, GraphId graph) {
    std::vector<NodeId> nodes(std::from_range, model.nodes(graph));
    std::ranges::stable_partition(nodes, [&model](NodeId id) { return !model.node(id).is("Constant"); });
    Words names;
    for (const NodeId id : nodes)
        names.push_back(model.node(id).name().empty() ? nodeReference(model, id) : model.node(id).name());
    return names;
}

} // namespace

Parameter Parameter::many() const {
    Parameter changed = *this;
    changed.repeats = true;
    return changed;
}

Parameter Parameter::optional() const {
    Parameter changed = *this;
    changed.isOptional = true;
    return changed;
}

Parameter Parameter::labelled(std::string_view text) const {
    Parameter changed = *this;
    changed.label = text;
    return changed;
}

Parameter Parameter::proposing(Words (*propose)(const EditContext&)) const {
    Parameter changed = *this;
    changed.proposal = propose;
    return changed;
}

bool Parameter::hasCandidates() const {
    constexpr std::array listed{Type::Node, Type::Graph, Type::Op, Type::ElementType, Type::Choice, Type::Expression};
    return isValue() || std::ranges::contains(listed, type);
}

std::string Parameter::placeholder() const {
    const std::string text = formatted("{}{}", name, repeats ? "..." : "");
    return isOptional ? "[" + text + "]" : text;
}

std::string Parameter::description() const {
    switch (type) {
    case Type::Switch:
    case Type::Word:
        break;
    case Type::Node:
        return "a node's name, or @VALUE for the node that makes that value";
    case Type::Value:
        return "the name of a value";
    case Type::Input:
        return "the name of an input";
    case Type::Output:
        return "the name of an output";
    case Type::Weight:
        return "the name of a weight, or of a Constant node's output";
    case Type::Graph:
        return "a body, as NODE/ATTRIBUTE, or a function's name";
    case Type::File:
        return "a file";
    case Type::ModelFile:
        return "a model file";
    case Type::Op:
        return "an op's name, or DOMAIN::NAME";
    case Type::ElementType:
        return "an element type, such as float32 or int64";
    case Type::Shape:
        return "sizes, names or ?, with commas between them";
    case Type::Choice:
        return "one of " + joined(choices, ", ");
    case Type::Integer:
        return rangeText(min, max);
    case Type::Number:
        return "a number";
    case Type::Expression:
        return "an expression over the names of values";
    case Type::Text:
        return "text in ONNX's syntax";
    case Type::Command:
        return "another command, in quotes";
    }
    return {};
}

void Parameter::check(std::string_view word) const {
    bool fits = true;
    if (type == Type::Choice) {
        fits = std::ranges::contains(choices, lowerCase(word));
    } else if (type == Type::Integer) {
        const std::optional<int> number = parseNumber<int>(word);
        fits = number && *number >= min && *number <= max;
    } else if (type == Type::Number) {
        fits = parseNumber<double>(word).has_value();
    }
    if (!fits)
        fail("\"{}\" is not {}.", word, description());
}

bool fitsParameter(ParameterType type, const Model& model, GraphId graph, ValueId id) {
    const Value& value = model.value(id);
    switch (type) {
    case ParameterType::Input:
        return model.isInput(id) && !value.isWeight() && (value.graph == graph || value.graph == model.main());
    case ParameterType::Output:
        return std::ranges::contains(model.returnedBy(id), graph);
    case ParameterType::Weight:
        return isConstant(model, id);
    default:
        return true;
    }
}

Words candidatesFor(const Parameter& parameter, const Model& model, GraphId graph) {
    Words names;
    switch (parameter.type) {
    case ParameterType::Node:
        return nodeNames(model, graph);
    case ParameterType::Input:
    case ParameterType::Output:
        return portsFitting(parameter.type, model, graph);
    case ParameterType::Value:
    case ParameterType::Weight:
    case ParameterType::Expression:
        return valuesFitting(parameter.type, model, graph);
    case ParameterType::Graph:
        for (const GraphId id : model.graphs())
            names.push_back(graphPath(model, id));
        break;
    case ParameterType::Op:
        for (const Shared<OpDef>& op : availableOps(model, graph))
            names.push_back(qualifiedName(op->domain, op->name));
        break;
    case ParameterType::ElementType:
        for (const ElementType& type : elementTypes())
            names.emplace_back(type.name);
        break;
    case ParameterType::Choice:
        names.assign(parameter.choices.begin(), parameter.choices.end());
        break;
    default:
        break;
    }
    return names;
}

namespace takes {

Parameter word(std::string_view name) {
    return {ParameterType::Word, name};
}

Parameter node() {
    return {ParameterType::Node, "NODE"};
}

Parameter value(std::string_view name) {
    return {ParameterType::Value, name};
}

Parameter input() {
    return {ParameterType::Input, "INPUT"};
}

Parameter output() {
    return {ParameterType::Output, "OUTPUT"};
}

Parameter weight() {
    return {ParameterType::Weight, "WEIGHT"};
}

Parameter graph() {
    return {ParameterType::Graph, "GRAPH"};
}

Parameter file() {
    return {ParameterType::File, "FILE"};
}

Parameter op() {
    return {ParameterType::Op, "OP"};
}

Parameter elementType() {
    return {ParameterType::ElementType, "TYPE"};
}

Parameter shape() {
    return {ParameterType::Shape, "SHAPE"};
}

Parameter number(std::string_view name) {
    return {ParameterType::Number, name};
}

Parameter text() {
    return {ParameterType::Text, "TEXT"};
}

Parameter expression() {
    return {ParameterType::Expression, "EXPRESSION"};
}
Parameter command() {
    return {ParameterType::Command, "COMMAND"};
}

Parameter modelFile() {
    return {ParameterType::ModelFile, "OTHER.onnx", "Model"};
}

Parameter choice(std::string_view name, std::vector<std::string_view> choices) {
    return {.type = ParameterType::Choice, .name = name, .choices = std::move(choices)};
}

Parameter integer(std::string_view name, int min, int max) {
    return {.type = ParameterType::Integer, .name = name, .min = min, .max = max};
}

} // namespace takes

} // namespace graft
