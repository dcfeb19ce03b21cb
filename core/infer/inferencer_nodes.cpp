// The part of Inferencer that hands one node to its rule.

#include "core/base/text.h"
#include "core/infer/inferencer.h"
#include "core/infer/newer_nodes.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/ops/newer_ops.h"

namespace graft {

bool Inferencer::isPresent(ValueId input) const {
    return input && !std::ranges::contains(m_omitted, input);
}

Outcome Inferencer::rememberedOutcome(NodeId id, const OpDef& op, const Facts& inputs) {
    const Node& node = m_model.node(id);
    const auto refers = [](const onnx::AttributeProto& attribute) { return !attribute.ref_attr_name().empty(); };
    if (op.function || !node.bodies.empty() || std::ranges::any_of(node.proto->attribute(), refers))
        return outcomeOf(id, op, inputs);
    std::string key;
    const auto addNumber = [&key](std::size_t number) {
        key.append_range(std::bit_cast<std::array<char, sizeof number>>(number));
    };
    addNumber(std::hash<const OpDef*>()(&op));
    addNumber(inputs.size());
    for (const auto& [input, fact] : std::views::zip(node.inputs, inputs)) {
        if (fact) {
            addNumber(fact->key.size());
            key += fact->key;
        } else {
            addNumber(isPresent(input) ? 1 : 0);
        }
    }
    for (const ValueId output : node.outputs)
        key += output ? 'y' : '-';
    for (const onnx::AttributeProto& attribute : node.proto->attribute()) {
        key += ';';
        if (attribute.has_t())
            (key += attribute.name()) += constantKey(attribute.t());
        else
            key += attribute.SerializeAsString();
        addNumber(key.size());
    }
    const auto known = m_pass.outcomes.find(key);
    return known != m_pass.outcomes.end() ? known->second : m_pass.outcomes[key] = outcomeOf(id, op, inputs);
}

Outcome Inferencer::outcomeOf(NodeId id, const OpDef& op, const Facts& inputs) {
    NodeResult result;
    Facts outputs;
    std::vector<GraphId> unvisited = m_model.node(id).bodies;
    try {
        outputs = inferOutputs(id, op, inputs, result, unvisited);
    } catch (const Cancelled&) {
        throw;
    } catch (const Conflict& conflict) {
        result.fault = conflict.what();
        result.sides = conflict.sides();
    } catch (const Error& error) {
        result.fault = error.what();
    }
    for (const GraphId body : unvisited)
        inferBody(body, {});
    return {std::move(outputs), share(std::move(result))};
}

Facts Inferencer::inferOutputs(NodeId id, const OpDef& op, const Facts& inputs, NodeResult& result,
                               std::vector<GraphId>& unvisited) {
    const Node& node = m_model.node(id);
    onnx::NodeProto bound = boundNode(node);
    std::optional<OlderForm> older;
    if (op.schema && isNewerThanItsRule(m_model, node))
        older.emplace(op, bound, inputs);
    if (const std::string fault = signatureFault(op, bound); !fault.empty()) {
        result.breaksSignature = true;
        throw Error(fault);
    }
    if (node.is("Constant")) {
        result.flops = 0;
        return constantOutputs(node, bound);
    }
    if (op.function)
        return inferCall(op, bound, inputs, result);
    // To a rule an untyped input looks absent, which gives a wrong shape or a crash.
    for (const auto& [input, fact] : std::views::zip(node.inputs, inputs))
        if (!fact && isPresent(input) && !op.allowsUninitializedInput)
            return {};

    if (older)
        return older->isBeyondRule() ? Facts() : older->withTrueTypes(inferOp({op, bound, older->inputs()}, result));

    RuleCall call{op, bound, inputs};
    call.inferBody = [&](const std::string& attribute, const Facts& bodyInputs) {
        const auto body =
            std::ranges::find(node.bodies, attribute, [this](GraphId graph) { return m_model.graph(graph).attribute; });
        if (body == node.bodies.end())
            return Facts{nullptr};
        if (m_model.graph(*body).inputs.size() < bodyInputs.size())
            fail("Its {} has {}, but is given {}.", attribute, counted(m_model.graph(*body).inputs.size(), "input"),
                 bodyInputs.size());
        std::erase(unvisited, *body);
        return inferBody(*body, bodyInputs);
    };
    call.inferDefinition = [&](onnx::FunctionProto function) { return inferDefinition(call, std::move(function)); };
    if (node.is("Scan") && op.sinceVersion >= 9 && !inputs.empty()) {
        const SymbolicNode scan(call, result);
        const Formulas last = scan.shape(inputs.size() - 1).value_or(Formulas());
        const Dims axes = scan.integers("scan_input_axes", {0});
        if (const auto axis = axisIndex(axes.empty() ? 0 : axes.back(), last.size()))
            result.trips = last[*axis];
    }
    if (!node.is("If") && !node.is("Loop"))
        return inferOp(call, result);
    checkInputTypes(call);
    result.flops = 0;
    return node.is("If") ? inferIf(id, call, result) : inferLoop(node, call, result);
}

Facts Inferencer::tryInputs(NodeId id, const Facts& inputs) {
    const Shared<OpDef> op = findOp(m_model, m_model.node(id));
    return op && m_model.node(id).bodies.empty() ? outcomeOf(id, *op, inputs).outputs : Facts();
}

onnx::NodeProto Inferencer::boundNode(const Node& node) const {
    onnx::NodeProto bound;
    bound.set_op_type(node.opType());
    bound.set_domain(node.domain());
    for (const ValueId input : node.inputs)
        bound.add_input(isPresent(input) ? "x" : "");
    for (const ValueId output : node.outputs)
        bound.add_output(output ? "y" : "");
    for (const onnx::AttributeProto& attribute : node.proto->attribute()) {
        if (attribute.ref_attr_name().empty() || !m_call) {
            *bound.add_attribute() = attribute;
            continue;
        }
        const auto given =
            std::ranges::find(m_call->attribute(), attribute.ref_attr_name(), &onnx::AttributeProto::name);
        if (given != m_call->attribute().end())
            (*bound.add_attribute() = *given).set_name(attribute.name());
    }
    // Some rules look at the ports of a body themselves.
    auto body = node.bodies.begin();
    forEachBody(bound, [&](const std::string& attribute, onnx::GraphProto& proto) {
        if (body == node.bodies.end() || m_model.graph(*body).attribute != attribute)
            return;
        const Graph& graph = m_model.graph(*body++);
        for (const Port& input : graph.inputs)
            *proto.add_input() = *input.info;
        for (const Port& output : graph.outputs)
            *proto.add_output() = *output.info;
    });
    return bound;
}

Facts Inferencer::constantOutputs(const Node& node, const onnx::NodeProto& bound) const {
    if (bound.attribute_size() != 1)
        fail("A Constant needs exactly one of its value attributes, and this has {}.", bound.attribute_size());
    if (bound.attribute(0).has_sparse_tensor())
        return {factOfSparse(bound.attribute(0).sparse_tensor())};
    if (const onnx::AttributeProto* own = node.attribute("value"); own && own->has_t())
        return {factOfConstant(m_model, {node.proto, &own->t()})};
    std::optional<onnx::TensorProto> tensor = constantFromAttribute(bound.attribute(0));
    return {tensor ? factOfConstant(m_model, share(std::move(*tensor))) : nullptr};
}

/// The file's claims stand in for the types that no rule gave, and `withShapes` for the shapes too.
void Inferencer::fillFromDeclarations(const Node& node, bool withShapes, Facts& outputs) const {
    for (const auto& [output, fact] : std::views::zip(node.outputs, outputs)) {
        if (!output || (fact && (!withShapes || shapeOf(&fact->type))) || !m_model.value(output).declared)
            continue;
        onnx::TypeProto type = m_model.value(output).declared->type();
        if (fact && typeName(&fact->type) != typeName(&type))
            continue;
        if (!withShapes || !claimsHold(node))
            clearShapes(type);
        // Exporters make up names such as "unk__12", and use one name for several sizes.
        for (int axis = 0; innerShape(type) && axis < innerShape(type)->dim_size(); ++axis) {
            onnx::TensorShapeProto::Dimension& dim = *innerShape(type)->mutable_dim(axis);
            const auto sizeOf = [this](const std::string& name) {
                if (m_pass.dims.contains(name))
                    return Formula(m_pass.dims.at(name));
                return m_pass.symbols.contains(name) ? Formula::symbol(name) : Formula();
            };
            if (!dim.has_dim_param())
                continue;
            const Formula size =
                sizeOf(dim.dim_param()).isKnown() ? sizeOf(dim.dim_param()) : Formula::parse(dim.dim_param(), sizeOf);
            dim.Clear();
            writeDim(size, dim);
        }
        fact = factOfType(std::move(type), true);
    }
}

/// Whether the node still gets what it got when its outputs were declared.
bool Inferencer::claimsHold(const Node& node) const {
    return !node.edited && std::ranges::all_of(node.inputs, [this](ValueId id) {
        if (!id)
            return true;
        const Value& value = m_model.value(id);
        const Shared<Fact>& fact = m_frame.facts[id];
        if (value.edited || !value.declared)
            return !value.edited;
        return fact && !conflict(fact->type, value.declared->type()) &&
               (shapeOf(&fact->type) || !shapeOf(&value.declared->type()));
    });
}

} // namespace graft
