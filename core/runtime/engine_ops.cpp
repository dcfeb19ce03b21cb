#include "core/runtime/engine_ops.h"

#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/tensor/stored_data.h"

#include <onnx/defs/attr_proto_util.h>

namespace graft {

namespace {

const onnx::AttributeProto& attributeOf(const onnx::NodeProto& node, std::string_view name) {
    const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
    return found == node.attribute().end() ? onnx::AttributeProto::default_instance() : *found;
}

bool has(const onnx::NodeProto& node, std::string_view name) {
    return attributeOf(node, name).has_name();
}

template <class T>
void add(onnx::NodeProto& node, const std::string& name, T value) {
    *node.add_attribute() = onnx::MakeAttribute(name, std::move(value));
}

} // namespace

const Node* EngineOps::sourceOf(const onnx::NodeProto& node) const {
    const std::vector<NodeId> named = nodesNamedIn(node.name());
    const auto isReference = [](const onnx::AttributeProto& attribute) { return !attribute.ref_attr_name().empty(); };
    if (named.empty() || !m_engine.covers(named.front()) || std::ranges::any_of(node.attribute(), isReference))
        return nullptr;
    const Node& source = m_model.node(named.front());
    const bool isSound = source.domain().empty() && m_shapes.fault(named.front()).empty() && node.input_size() > 0 &&
                         node.output_size() > 0 && !node.output(0).empty();
    return isSound ? &source : nullptr;
}

onnx::TypeProto EngineOps::typeOf(ValueId id) const {
    const auto fed = m_fed.find(id);
    if (fed == m_fed.end())
        return m_shapes.type(id) ? *m_shapes.type(id) : onnx::TypeProto();
    onnx::TensorProto shape;
    shape.set_data_type(fed->second.tensor.type);
    shape.mutable_dims()->Assign(fed->second.tensor.dims.begin(), fed->second.tensor.dims.end());
    return tensorType(shape);
}

std::optional<Dims> EngineOps::dimsOf(ValueId id) const {
    const onnx::TypeProto type = typeOf(id);
    if (!shapeOf(&type))
        return std::nullopt;
    Dims dims;
    for (const onnx::TensorShapeProto::Dimension& dim : shapeOf(&type)->dim())
        dims.push_back(dim.has_dim_value() ? dim.dim_value() : -1);
    return dims;
}

int EngineOps::rankOf(const onnx::NodeProto& node) const {
    const Node& source = m_model.node(nodesNamedIn(node.name()).front());
    if (has(node, "kernel_shape"))
        return attributeOf(node, "kernel_shape").ints_size() + 2;
    return static_cast<int>(
        dimsOf(source.input(0)).or_else([&] { return dimsOf(source.input(1)); }).value_or(Dims()).size());
}

bool EngineOps::isScalar(const onnx::NodeProto& node, int slot) const {
    const std::vector<NodeId> named = nodesNamedIn(node.name());
    const std::optional<Dims> dims = named.empty() ? std::nullopt : dimsOf(m_model.node(named.front()).input(slot));
    return dims && (dims->empty() || dims == Dims{1});
}

/// Leaves out the corners in which oneDNN's windows differ from the runtime's, or which the runtime refuses.
bool EngineOps::isPlainWindow(const onnx::NodeProto& node) const {
    constexpr int maxAxes = 5;
    const bool isSame = attributeOf(node, "auto_pad").s().starts_with("SAME");
    const bool roundsUp = attributeOf(node, "ceil_mode").i() != 0;
    const bool dilates =
        std::ranges::any_of(attributeOf(node, "dilations").ints(), [](auto each) { return each != 1; });
    const auto& kernel = attributeOf(node, "kernel_shape").ints();
    const auto& strides = attributeOf(node, "strides").ints();
    const bool skips = !strides.empty() && !std::ranges::equal(strides, kernel, std::less_equal());
    const bool isPool = node.op_type() != "Conv";
    return rankOf(node) >= 3 && rankOf(node) <= maxAxes && (!isSame || (!dilates && !roundsUp && !skips)) &&
           (!roundsUp || attributeOf(node, "count_include_pad").i() == 0) && (!isPool || !dilates);
}

bool EngineOps::normalisesPlainly(const Node& source, const onnx::NodeProto& node) const {
    const Dims input = dimsOf(source.input(0)).value_or(Dims());
    const std::optional<Dims> scale = dimsOf(source.input(1));
    const std::int64_t axis = has(node, "axis") ? attributeOf(node, "axis").i() : -1;
    if (!scale || axis < -std::ssize(input) || axis >= std::ssize(input))
        return false;
    const auto fits = [](std::int64_t size, std::int64_t own) { return size == own || (size < 0 && own > 1); };
    return std::ranges::equal(input | std::views::drop(axis < 0 ? axis + std::ssize(input) : axis), *scale, fits) &&
           (node.input_size() < 3 || node.input(2).empty() || dimsOf(source.input(2)) == scale);
}

std::optional<onnx::NodeProto> EngineOps::swapped(const onnx::NodeProto& node) const {
    const Node* source = sourceOf(node);
    if (!source || !std::ranges::all_of(node.output() | std::views::drop(1), &std::string::empty))
        return std::nullopt;
    if (const onnx::TypeProto type = typeOf(source->input(0)); elementTypeOf(&type) != dtype::float32)
        return std::nullopt;
    const std::string& op = node.op_type();
    onnx::NodeProto kernel = node;
    if (op == "Gemm" || op == "MatMul") {
        kernel.set_op_type("MatMul");
    } else if (op == "Softmax") {
        constexpr int oneAxisSince = 13;
        const bool flattens = opsetOf(m_model, source->graph, "") < oneAxisSince;
        add(kernel, "flatten", std::int64_t{flattens});
        if (flattens && !has(node, "axis"))
            add(kernel, "axis", std::int64_t{1});
    } else if (op == "MaxPool" || op == "AveragePool" || op == "GlobalMaxPool" || op == "GlobalAveragePool") {
        kernel.set_op_type("Pool");
        add(kernel, "mode", std::string(op.contains("Max") ? "max" : "average"));
    } else if (op != "Conv" && (op != "LayerNormalization" || !normalisesPlainly(*source, node))) {
        return std::nullopt;
    }
    if ((op == "Conv" || kernel.op_type() == "Pool") && !isPlainWindow(node))
        return std::nullopt;
    kernel.set_domain(engineDomain);
    kernel.mutable_output()->DeleteSubrange(1, kernel.output_size() - 1);
    if (kernel.input().rbegin()->empty())
        kernel.mutable_input()->RemoveLast();
    add(kernel, "bfloat16", std::int64_t{m_engine.kind == Engine::Kind::OneDnnBfloat16});
    return kernel;
}

std::optional<std::vector<float>> EngineOps::activationParameters(const Node& source,
                                                                  const onnx::NodeProto& node) const {
    constexpr float largest = std::numeric_limits<float>::max();
    static const std::map<std::string, std::vector<std::pair<const char*, float>>> defaults{
        {"Relu", {}},
        {"Sigmoid", {}},
        {"Tanh", {}},
        {"Gelu", {}},
        {"LeakyRelu", {{"alpha", 0.01F}}},
        {"Elu", {{"alpha", 1.0F}}},
        {"HardSigmoid", {{"alpha", 0.2F}, {"beta", 0.5F}}},
        {"HardSwish", {{"alpha", 1.0F / 6}, {"beta", 0.5F}}},
        {"Clip", {{"min", -largest}, {"max", largest}}}};
    if (!defaults.contains(node.op_type()))
        return std::nullopt;
    std::vector<float> parameters;
    for (const auto& [name, usual] : defaults.at(node.op_type())) {
        const ValueId bound = source.input(parameters.size() + 1);
        if (bound &&
            (!hasStoredData(m_model, bound) || m_fed.contains(bound) || storedShape(m_model, bound).count() != 1))
            return std::nullopt;
        if (bound)
            parameters.push_back(static_cast<float>(loadStoredData(m_model, bound).numberAt(0)));
        else
            parameters.push_back(has(node, name) ? attributeOf(node, name).f() : usual);
    }
    if (node.op_type() == "Clip" && parameters[0] > parameters[1])
        return std::nullopt;
    return parameters;
}

bool EngineOps::takeBias(onnx::NodeProto& kernel, const Node& source, const onnx::NodeProto& user) const {
    if (kernel.op_type() != "MatMul" || kernel.input_size() != 2 || has(kernel, "beta") || user.input_size() != 2)
        return false;
    const int slot = user.input(0) == kernel.output(0) ? 1 : 0;
    const Dims bias = dimsOf(source.input(slot)).value_or(Dims());
    const Dims matrix = dimsOf(m_model.node(nodesNamedIn(kernel.name()).front()).input(1)).value_or(Dims());
    if (bias.size() != 1 || bias[0] < 0 || matrix.size() < 2 || has(kernel, "transB") || matrix.back() != bias[0])
        return false;
    kernel.add_input(user.input(slot));
    return true;
}

bool EngineOps::takeIn(onnx::NodeProto& kernel, const onnx::NodeProto& user) const {
    const Node* source = sourceOf(user);
    if (!source || has(kernel, "activation") || (kernel.op_type() != "Conv" && kernel.op_type() != "MatMul"))
        return false;
    // A product over no elements runs no primitive that an activation could follow.
    const Dims matrix = dimsOf(m_model.node(nodesNamedIn(kernel.name()).front()).input(1)).value_or(Dims{0});
    if (std::ranges::any_of(matrix | std::views::reverse | std::views::take(2),
                            [](std::int64_t size) { return size < 1; }))
        return false;
    if (const auto parameters =
            user.input(0) == kernel.output(0) ? activationParameters(*source, user) : std::nullopt) {
        add(kernel, "activation", user.op_type() + (attributeOf(user, "approximate").s() == "tanh" ? "Tanh" : ""));
        if (!parameters->empty())
            add(kernel, "activation_parameters", *parameters);
    } else if (user.op_type() != "Add" || !takeBias(kernel, *source, user)) {
        return false;
    }
    kernel.set_name(kernel.name() + "+" + user.name());
    kernel.set_output(0, user.output(0));
    return true;
}

} // namespace graft
