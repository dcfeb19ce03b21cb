#include "core/ops/catalogue.h"

#include "core/base/text.h"
#include "core/model/topology.h"
#include "core/ops/declared_ops.h"

#include <onnx/defs/schema.h>

#include <mutex>
#include <set>

namespace graft {
namespace {

const OpParameter* parameterAt(const std::vector<OpParameter>& parameters, std::size_t slot) {
    if (slot < parameters.size())
        return &parameters[slot];
    return !parameters.empty() && parameters.back().arity == OpParameter::Arity::Variadic ? &parameters.back()
                                                                                          : nullptr;
}

std::string labelAt(const std::vector<OpParameter>& parameters, std::size_t slot) {
    const OpParameter* parameter = parameterAt(parameters, slot);
    if (!parameter)
        return std::to_string(slot);
    if (parameter->arity != OpParameter::Arity::Variadic)
        return parameter->name;
    return formatted("{}[{}]", parameter->name, slot + 1 - parameters.size());
}

std::vector<OpParameter> toParameters(const std::vector<onnx::OpSchema::FormalParameter>& formals) {
    std::vector<OpParameter> parameters;
    for (const onnx::OpSchema::FormalParameter& formal : formals) {
        auto arity = OpParameter::Arity::Required;
        if (formal.GetOption() == onnx::OpSchema::Variadic)
            arity = OpParameter::Arity::Variadic;
        else if (formal.GetOption() == onnx::OpSchema::Optional)
            arity = OpParameter::Arity::Optional;
        OpParameter& parameter =
            parameters.emplace_back(formal.GetName(), formal.GetDescription(), arity, formal.GetTypeStr());
        for (const onnx::DataType type : formal.GetTypes())
            parameter.types.push_back(*type);
        std::ranges::sort(parameter.types);
        parameter.homogeneous = formal.GetIsHomogeneous();
    }
    return parameters;
}

OpDef describeSchema(const onnx::OpSchema& schema) {
    OpDef op{.domain = schema.domain(),
             .name = schema.Name(),
             .sinceVersion = schema.since_version(),
             .doc = schema.doc() ? schema.doc() : "",
             .inputs = toParameters(schema.inputs()),
             .outputs = toParameters(schema.outputs()),
             .minInputs = static_cast<std::size_t>(schema.min_input()),
             .minOutputs = static_cast<std::size_t>(schema.min_output()),
             .deprecatedSince = schema.deprecated() ? schema.since_version() : 0,
             .schema = &schema,
             .isStateful =
                 schema.Name().starts_with("Random") || schema.Name() == "Bernoulli" || schema.Name() == "Multinomial"};
    for (const auto& [name, attribute] : schema.attributes()) {
        const bool hasDefault = attribute.default_value.type() != onnx::AttributeProto::UNDEFINED;
        op.attributes.push_back({name, attribute.description, static_cast<AttributeType>(attribute.type),
                                 attribute.required, hasDefault ? share(attribute.default_value) : nullptr});
    }
    std::ranges::sort(op.attributes, {}, &OpAttribute::name);
    return op;
}

Shared<OpDef> functionOp(const Model& model, GraphId id) {
    const Graph& graph = model.graph(id);
    OpDef op{.domain = std::string(canonicalDomain(graph.function->domain())),
             .name = graph.function->name(),
             .doc = graph.function->doc_string(),
             .minOutputs = graph.outputs.size(),
             .function = id};
    // A call may leave out any input or output.
    for (const Port& input : graph.inputs)
        op.inputs.push_back({.name = model.value(input.value).name, .arity = OpParameter::Arity::Optional});
    for (const Port& output : graph.outputs)
        op.outputs.push_back({.name = model.value(output.value).name, .arity = OpParameter::Arity::Optional});
    for (const std::string& name : graph.function->attribute())
        op.attributes.push_back({.name = name});
    for (const onnx::AttributeProto& attribute : graph.function->attribute_proto())
        op.attributes.push_back({.name = attribute.name(),
                                 .type = static_cast<AttributeType>(attribute.type()),
                                 // It points into the function, and keeps that alive.
                                 .defaultValue = {graph.function, &attribute}});
    std::ranges::sort(op.attributes, {}, &OpAttribute::name);
    return share(std::move(op));
}

/// Domain and name of each op that libonnx knows.
const std::set<std::pair<std::string, std::string>>& standardNames() {
    static const auto names = [] {
        std::set<std::pair<std::string, std::string>> all;
        for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas())
            all.emplace(schema.domain(), schema.Name());
        return all;
    }();
    return names;
}

} // namespace

std::string OpAttribute::faultOf(const onnx::AttributeProto& value) const {
    if (!choices.empty() && !std::ranges::contains(choices, value.s()))
        return formatted("is \"{}\", and should be one of {}", value.s(), joined(choices, ", "));
    if (!minimum)
        return {};
    if (type == AttributeType::Int)
        return value.i() < *minimum ? formatted("is {}, and should be {} or more", value.i(), *minimum) : "";
    const int length = value.ints_size() + value.floats_size() + value.strings_size();
    if (length < *minimum)
        return formatted("has the length {}, and should have {} or more", length, *minimum);
    return {};
}

const OpParameter* OpDef::input(std::size_t slot) const {
    return parameterAt(inputs, slot);
}

const OpParameter* OpDef::output(std::size_t slot) const {
    return parameterAt(outputs, slot);
}

bool OpDef::requiresInput(std::size_t slot) const {
    const OpParameter* parameter = input(slot);
    return parameter && parameter->arity != OpParameter::Arity::Optional;
}

const OpAttribute* OpDef::attribute(std::string_view name) const {
    const auto found = std::ranges::find(attributes, name, &OpAttribute::name);
    return found == attributes.end() ? nullptr : &*found;
}

Shared<OpDef> findOp(const Model& model, const Node& node) {
    const int opset = opsetOf(model, node.graph, node.domain());
    if (Shared<OpDef> op = standardOp(std::string(node.domain()), node.opType(), opset))
        return op;
    const GraphId function = calledFunction(model, node);
    return function ? functionOp(model, function) : findDeclaredOp(node.domain(), node.opType(), opset);
}

namespace {

/// The standard and declared ops whose names `isWanted` accepts, followed by the local functions in `functions`.
std::vector<Shared<OpDef>> availableAmong(const Model& model, GraphId graph,
                                          const std::function<bool(const std::string&)>& isWanted,
                                          std::span<const GraphId> functions) {
    std::vector<Shared<OpDef>> ops;
    for (const auto& [domain, name] : standardNames()) {
        if (!isWanted(name))
            continue;
        if (Shared<OpDef> op = standardOp(domain, name, opsetOf(model, graph, domain)); op && op->deprecatedSince == 0)
            ops.push_back(std::move(op));
    }
    for (const auto& [domain, name] : declaredOpNames()) {
        if (!isWanted(name))
            continue;
        // Adding an op imports its domain, at the op's version.
        const int imported = opsetOf(model, graph, domain);
        const int opset = imported == 0 && !domain.empty() ? INT_MAX : imported;
        const Shared<OpDef> op = findDeclaredOp(domain, name, opset);
        if (op && !op->isDeprecatedAt(opset) && !standardOp(domain, name, opset))
            ops.push_back(op);
    }
    for (const GraphId function : functions)
        if (function != outermostGraph(model, graph))
            ops.push_back(functionOp(model, function));
    return ops;
}

} // namespace

std::vector<Shared<OpDef>> availableOps(const Model& model, GraphId graph) {
    const auto any = [](const std::string&) { return true; };
    std::vector<Shared<OpDef>> ops = availableAmong(model, graph, any, model.root().functions.toVector());
    std::ranges::stable_sort(ops, {}, &OpDef::name);
    return ops;
}

std::vector<Shared<OpDef>> availableOpsNamed(const Model& model, GraphId graph, const std::string& name) {
    const auto hasName = [&name](const std::string& other) { return other == name; };
    return availableAmong(model, graph, hasName, model.functionsNamed(name));
}

int newestKnownOpset(std::string_view domain) {
    const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
    const auto found = ranges.find(std::string(canonicalDomain(domain)));
    if (found == ranges.end())
        return 0;
    const auto& [oldest, newest] = found->second;
    return newest;
}

int firstOpsetOf(std::string_view domain, const std::string& opType) {
    for (int opset = 1; opset <= newestKnownOpset(domain); ++opset)
        if (onnx::OpSchemaRegistry::Schema(opType, opset, std::string(domain)))
            return opset;
    return 0;
}

Shared<OpDef> standardOp(const std::string& domain, const std::string& name, int opset) {
    // This is asked for every node, and libonnx's look-up is slow.
    struct LookUp {
        std::string domain;
        int opset = 0;
        Shared<OpDef> op;
    };
    thread_local std::unordered_map<std::string, LookUp> recent;
    const auto known = recent.find(name);
    if (known != recent.end() && known->second.domain == domain && known->second.opset == opset)
        return known->second.op;
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(name, opset, domain);
    if (!schema)
        return nullptr;
    static std::mutex mutex;
    static std::unordered_map<const onnx::OpSchema*, Shared<OpDef>> described;
    const std::scoped_lock lock(mutex);
    Shared<OpDef>& op = described[schema];
    if (!op)
        op = share(describeSchema(*schema));
    recent[name] = {domain, opset, op};
    return op;
}

std::string qualifiedName(std::string_view domain, std::string_view name) {
    return domain.empty() ? std::string(name) : formatted("{}::{}", domain, name);
}

std::string inputLabel(const OpDef* op, std::size_t slot) {
    return op ? labelAt(op->inputs, slot) : std::to_string(slot);
}

std::string outputLabel(const OpDef* op, std::size_t slot) {
    return op ? labelAt(op->outputs, slot) : std::to_string(slot);
}

} // namespace graft
