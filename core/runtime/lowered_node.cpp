#include "core/runtime/lowered_node.h"

#include "core/base/text.h"
#include "core/model/element_type.h"

#include <onnx/defs/attr_proto_util.h>

#include <numeric>

namespace graft {
namespace {

constexpr const char* unknownInputType = "an input whose type is not known";

void fillNode(onnx::NodeProto& node, const std::string& opType, const std::vector<std::string>& inputs,
              const std::vector<onnx::AttributeProto>& attributes) {
    node.set_op_type(opType);
    node.mutable_input()->Assign(inputs.begin(), inputs.end());
    node.mutable_attribute()->Assign(attributes.begin(), attributes.end());
}

} // namespace

std::string LoweredNode::undoRevision(int opset) {
    const std::string op = m_node.op_type();
    const auto isOfCall = [](const onnx::AttributeProto& each) { return !each.ref_attr_name().empty(); };
    const bool readsNoAttribute =
        op == "GatherND" || op == "Range" || op == "BitShift" || (op == "Gemm" && inputRank(0) == 2);
    if (!readsNoAttribute && std::ranges::any_of(m_node.attribute(), isOfCall))
        return "an attribute that its function is given";
    const int required =
        op == "Gemm" || op == "BitShift" || op == "Mod" || op.ends_with("GLU") || op.ends_with("ND") ? 2 : 1;
    if (m_node.input_size() < required || m_node.output_size() == 0)
        return "so few inputs or outputs";

    if (op == "SwiGLU" || op == "GeGLU" || op == "Swish")
        return lowerGated();
    if (op == "BitShift")
        return lowerBitShift();
    if (op == "Gemm")
        return lowerGemm();
    if (op == "GatherND" || op == "ScatterND" || op == "ScatterElements")
        return lowerIndexing();
    if (op == "HammingWindow")
        return lowerHammingWindow();
    if (op == "MeanVarianceNormalization")
        return lowerNormalization();
    if (op == "Mod")
        return lowerMod();
    if (op == "SpaceToDepth")
        return lowerSpaceToDepth();
    // It matters only for floats of 16 bits, which the older op refuses by their type.
    if (op == "Range") {
        dropAttribute("stash_type");
        return {};
    }
    constexpr int secondRevision = 29;
    if (op == "CausalConvWithState" && opset == secondRevision) {
        if (attribute("dilation").has_i() && attribute("dilation").i() != 1)
            return "a dilation";
        dropAttribute("dilation");
        return {};
    }
    if (op == "LinearAttention" && opset == secondRevision)
        return attribute("v_num_heads").has_i() ? "v_num_heads" : "";
    return "this op";
}

std::string LoweredNode::lowerGated() {
    const std::string gate = m_node.input(0);
    std::string activated;
    if (m_node.op_type() == "GeGLU") {
        activated = add("Gelu", {gate}, {m_node.attribute().begin(), m_node.attribute().end()});
    } else {
        const float factor = number("alpha", 1);
        const std::string scaled =
            factor == 1 ? gate : add("Mul", {add("CastLike", {scalar(factor, dtype::float32), gate}), gate});
        activated = add("Mul", {gate, add("Sigmoid", {scaled})});
    }
    if (m_node.op_type() == "Swish")
        become("Identity", {activated});
    else
        become("Mul", {activated, m_node.input(1)});
    return {};
}

/// A shift by the width of the type or more was undefined, and now gives 0.
std::string LoweredNode::lowerBitShift() {
    const ElementType& type = elementType(inputType(0));
    if (type.kind != ElementType::Kind::Unsigned)
        return type.bits == 0 ? unknownInputType : "signed integers";
    const std::string isInside = add("Less", {m_node.input(1), scalar(type.bits, type.number)});
    const std::string shifted =
        add("BitShift", {m_node.input(0), m_node.input(1)}, {m_node.attribute().begin(), m_node.attribute().end()});
    become("Mul", {shifted, cast(isInside, type.number)});
    return {};
}

/// A may now have any rank. Where that is not known the older op stays, which refuses all but a matrix.
std::string LoweredNode::lowerGemm() {
    const int rank = inputRank(0);
    if (rank == 2 || rank < 1)
        return {};
    const int type = inputType(0);
    const float alpha = number("alpha", 1);
    const float beta = number("beta", 1);
    if (elementType(type).isInteger() && (alpha != std::trunc(alpha) || beta != std::trunc(beta)))
        return "fractions as factors of integers";

    std::string left = m_node.input(0);
    if (attribute("transA").i() != 0 && rank > 1) {
        std::vector<std::int64_t> order(static_cast<std::size_t>(rank));
        std::ranges::iota(order, 0);
        std::swap(order[order.size() - 2], order.back());
        left = add("Transpose", {left}, {onnx::MakeAttribute("perm", order)});
    }
    const std::string right = attribute("transB").i() != 0 ? add("Transpose", {m_node.input(1)}) : m_node.input(1);
    const auto scaled = [&](const std::string& value, float factor) {
        return factor == 1 ? value : add("Mul", {value, scalar(factor, type)});
    };
    const std::string product = scaled(add("MatMul", {left, right}), alpha);
    if (m_node.input_size() > 2 && !m_node.input(2).empty() && beta != 0)
        become("Add", {product, scaled(m_node.input(2), beta)});
    else
        become("Identity", {product});
    return {};
}

/// Floats may now take the sign of the divisor, as integers do. Where the type is not known the older op stays, which
/// refuses that.
std::string LoweredNode::lowerMod() {
    const int type = inputType(0);
    if (attribute("fmod").i() != 0 || elementType(type).kind != ElementType::Kind::Float)
        return {};
    const std::string divisor = m_node.input(1);
    const std::string zero = scalar(0, type);
    const std::string rest = add("Mod", {m_node.input(0), divisor}, {onnx::MakeAttribute("fmod", std::int64_t{1})});
    const std::string hasOtherSign = add("Less", {add("Mul", {add("Sign", {rest}), add("Sign", {divisor})}), zero});
    const std::string moved = add("Where", {hasOtherSign, add("Add", {rest, divisor}), rest});
    become("Mul", {add("Abs", {moved}), add("Sign", {divisor})});
    return {};
}

/// The older op puts the place in the block before the channel, and the new mode CRD after it.
std::string LoweredNode::lowerSpaceToDepth() {
    const std::string mode = attribute("mode").has_s() ? attribute("mode").s() : "DCR";
    dropAttribute("mode");
    if (mode != "CRD")
        return mode == "DCR" ? "" : "the mode " + mode;
    const std::int64_t side = attribute("blocksize").i();
    const std::string moved = add("SpaceToDepth", {m_node.input(0)}, {attribute("blocksize")});
    const std::string area = add("Shape", {moved}, {onnx::MakeAttribute("start", std::int64_t{2})});
    const std::string apart =
        add("Concat", {integers({0, side * side, -1}), area}, {onnx::MakeAttribute("axis", std::int64_t{0})});
    const std::vector<std::int64_t> order{0, 2, 1, 3, 4};
    const std::string swapped =
        add("Transpose", {add("Reshape", {moved, apart})}, {onnx::MakeAttribute("perm", order)});
    become("Reshape", {swapped, add("Shape", {moved})});
    return {};
}

std::string LoweredNode::lowerIndexing() {
    if (attribute("reduction").s() == "mean")
        return "the reduction \"mean\"";
    if (m_node.op_type() != "ScatterElements" && inputType(1) != dtype::int64)
        m_node.set_input(1, cast(m_node.input(1), dtype::int64));
    return {};
}

/// Its coefficients became attributes, with other defaults than the fixed ones of before. The cosine that it needs
/// is 1 - 2 × Hann's window.
std::string LoweredNode::lowerHammingWindow() {
    const double alpha = number("alpha", 0.54F);
    const double beta = number("beta", 0.46F);
    const std::int64_t type = attribute("output_datatype").has_i() ? attribute("output_datatype").i() : dtype::float32;
    const std::int64_t periodic = attribute("periodic").has_i() ? attribute("periodic").i() : 1;
    const std::string hann = add("HannWindow", {m_node.input(0)},
                                 {onnx::MakeAttribute("periodic", periodic),
                                  onnx::MakeAttribute("output_datatype", std::int64_t{dtype::float64})});
    const std::string swing = add("Mul", {hann, scalar(2 * beta, dtype::float64)});
    become("Cast", {add("Add", {swing, scalar(alpha - beta, dtype::float64)})}, {onnx::MakeAttribute("to", type)});
    return {};
}

/// It gained an epsilon, and takes the variance from the centered values.
std::string LoweredNode::lowerNormalization() {
    const int type = inputType(0);
    if (type == dtype::undefined)
        return unknownInputType;
    const int wide = type == dtype::float64 ? type : dtype::float32;
    std::vector<std::int64_t> axes{0, 2, 3};
    if (attribute("axes").has_name())
        axes.assign(attribute("axes").ints().begin(), attribute("axes").ints().end());
    const std::string axesValue = axes.empty() ? "" : integers(axes);
    const std::string values = cast(m_node.input(0), wide);
    const std::string centered = add("Sub", {values, add("ReduceMean", {values, axesValue})});
    const std::string variance = add("ReduceMean", {add("Mul", {centered, centered}), axesValue});
    const std::string divisor = add("Add", {add("Sqrt", {variance}), scalar(number("epsilon", 1e-9F), wide)});
    become("Cast", {add("Div", {centered, divisor})}, {onnx::MakeAttribute("to", std::int64_t{type})});
    return {};
}

std::pair<int, int> LoweredNode::notedType(int slot) const {
    for (const onnx::StringStringEntryProto& entry : m_node.metadata_props()) {
        const std::vector<std::string_view> inputs = splitList(entry.value());
        if (entry.key() != typesKey || slot >= std::ssize(inputs))
            continue;
        if (const std::vector<std::string_view> numbers = splitList(inputs[slot], ':'); numbers.size() == 2)
            return {parseNumber<int>(numbers[0]).value_or(dtype::undefined), parseNumber<int>(numbers[1]).value_or(-1)};
    }
    return {dtype::undefined, -1};
}

int LoweredNode::inputType(int slot) const {
    return notedType(slot).first;
}

int LoweredNode::inputRank(int slot) const {
    return notedType(slot).second;
}

const onnx::AttributeProto& LoweredNode::attribute(std::string_view name) const {
    const auto found = std::ranges::find(m_node.attribute(), name, &onnx::AttributeProto::name);
    return found == m_node.attribute().end() ? onnx::AttributeProto::default_instance() : *found;
}

float LoweredNode::number(std::string_view name, float otherwise) const {
    return attribute(name).has_name() ? attribute(name).f() : otherwise;
}

void LoweredNode::dropAttribute(std::string_view name) {
    const auto found = std::ranges::find(m_node.attribute(), name, &onnx::AttributeProto::name);
    if (found != m_node.attribute().end())
        m_node.mutable_attribute()->erase(found);
}

std::string LoweredNode::add(const std::string& opType, const Names& inputs, const Attributes& attributes) {
    onnx::NodeProto& node = *m_nodes.Add();
    fillNode(node, opType, inputs, attributes);
    // It is named after the node that it serves, so that errors and times are put down to that.
    if (!m_node.name().empty())
        node.set_name(formatted("{}/lowered_{}", m_node.name(), m_nodes.size()));
    node.add_output(formatted("{}/graft_lowered_{}", m_node.output(0), m_nodes.size()));
    return node.output(0);
}

std::string LoweredNode::cast(const std::string& value, int type) {
    return add("Cast", {value}, {onnx::MakeAttribute("to", std::int64_t{type})});
}

std::string LoweredNode::scalar(double number, int type) {
    onnx::TensorProto tensor;
    tensor.set_data_type(dtype::float64);
    tensor.add_double_data(number);
    const std::string constant = add("Constant", {}, {onnx::MakeAttribute("value", tensor)});
    return type == dtype::float64 ? constant : cast(constant, type);
}

std::string LoweredNode::integers(const std::vector<std::int64_t>& numbers) {
    return add("Constant", {}, {onnx::MakeAttribute("value_ints", numbers)});
}

void LoweredNode::become(const std::string& opType, const Names& inputs, const Attributes& attributes) {
    fillNode(m_node, opType, inputs, attributes);
}

} // namespace graft
