#include "core/infer/newer_nodes.h"

#include "core/model/type_text.h"
#include "core/ops/op_def_builder.h"

namespace graft {
namespace {

Shared<Fact> withElementType(const Fact& fact, int type) {
    onnx::TypeProto changed = fact.type;
    changed.mutable_tensor_type()->set_elem_type(type);
    return factOfType(std::move(changed), fact.fromData);
}

/// The type that stands in for one which the op has gained. Undefined for any other.
int standInFor(const OpDef& op, std::size_t slot, int type) {
    if (op.name == "GatherND" || op.name == "ScatterND")
        return slot == 1 && type == dtype::int32 ? dtype::int64 : dtype::undefined;
    if (op.name == "BitShift")
        return elementType(type).kind == ElementType::Kind::Signed ? dtype::uint8 : dtype::undefined;
    const bool isWiderCelu = op.name == "Celu" && (type == dtype::float16 || type == dtype::float64);
    return type == dtype::bfloat16 || isWiderCelu ? dtype::float32 : dtype::undefined;
}

} // namespace

OlderForm::OlderForm(const OpDef& op, onnx::NodeProto& node, Facts inputs) : m_op(op), m_inputs(std::move(inputs)) {
    const auto isNewType = [](std::int64_t type) { return type > onnx::TensorProto::DataType_MAX; };
    for (int index = node.attribute_size(); index-- > 0;) {
        const onnx::AttributeProto& attribute = node.attribute(index);
        const bool namesType = attribute.name() == "to" || attribute.name() == "output_dtype";
        if (attribute.name() == "dilation" || attribute.name() == "v_num_heads" ||
            (namesType && isNewType(attribute.i())))
            m_isBeyondRule = true;
        if (!op.attribute(attribute.name()))
            node.mutable_attribute()->DeleteSubrange(index, 1);
    }
    for (std::size_t slot = 0; slot < m_inputs.size(); ++slot) {
        const OpParameter* parameter = op.input(slot);
        if (!m_inputs[slot] || !parameter)
            continue;
        const onnx::TensorShapeProto* shape = shapeOf(&m_inputs[slot]->type);
        const int type = elementTypeOf(&m_inputs[slot]->type);
        const bool isWrapped = op.name.starts_with("Optional") && type == dtype::bfloat16;
        if (isNewType(type) || isWrapped || (op.name == "Gemm" && slot == 0 && (!shape || shape->dim_size() != 2)))
            m_isBeyondRule = true;
        const int standIn = standInFor(op, slot, type);
        if (standIn == dtype::undefined || std::ranges::contains(parameter->types, tensorTypeString(type)))
            continue;
        m_trueTypes[parameter->typeVariable] = type;
        m_inputs[slot] = withElementType(*m_inputs[slot], standIn);
    }
}

Facts OlderForm::withTrueTypes(Facts outputs) const {
    for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
        const OpParameter* parameter = m_op.output(slot);
        if (outputs[slot] && parameter && m_trueTypes.contains(parameter->typeVariable))
            outputs[slot] = withElementType(*outputs[slot], m_trueTypes.at(parameter->typeVariable));
    }
    return outputs;
}

} // namespace graft
