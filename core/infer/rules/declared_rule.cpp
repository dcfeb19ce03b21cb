// Runs the shape function of an op that OpDefBuilder declared.

#include "core/infer/rules/symbolic_node.h"
#include "core/model/limits.h"
#include "core/ops/op_def_builder.h"
#include "core/ops/shape_context.h"

namespace graft {
namespace {

onnx::TypeProto tensorOf(int type, const std::optional<Formulas>& shape) {
    onnx::TypeProto proto;
    proto.mutable_tensor_type()->set_elem_type(type);
    if (shape) {
        onnx::TensorShapeProto& dims = *proto.mutable_tensor_type()->mutable_shape();
        for (const Formula& size : *shape)
            writeDim(size, *dims.add_dim());
    }
    return proto;
}

class Context final : public ShapeContext {
public:
    Context(const SymbolicNode& node, NodeResult& result)
        : m_node(node),
          m_op(node.call().op),
          m_result(result),
          m_types(node.outputCount()),
          m_shapes(node.outputCount()) {}

    std::size_t inputCount() const override { return m_node.inputCount(); }
    std::size_t outputCount() const override { return m_node.outputCount(); }
    bool hasInput(std::size_t slot) const override { return m_node.has(slot); }
    bool hasOutput(std::size_t slot) const override {
        return slot < outputCount() && !m_node.call().node.output(static_cast<int>(slot)).empty();
    }
    std::optional<Formulas> shape(std::size_t slot) const override { return m_node.shape(slot); }
    std::optional<Formulas> elements(std::size_t slot) const override { return m_node.elements(slot); }
    int inputType(std::size_t slot) const override { return m_node.inputType(slot); }
    bool setsAttribute(std::string_view name) const override { return m_node.attribute(name) != nullptr; }
    const onnx::NodeProto& node() const override { return m_node.call().node; }
    void setFlops(Formula flops) override { m_result.flops = std::move(flops); }

    const onnx::AttributeProto* attribute(std::string_view name) const override {
        const OpAttribute* declared = m_op.attribute(name);
        return m_node.attribute(name) || !declared ? m_node.attribute(name) : declared->defaultValue.get();
    }

    void setShape(std::size_t slot, Formulas shape) override {
        if (!hasOutput(slot))
            return;
        if (shape.size() > limits::rank)
            fail("Its output has rank {}, and Graft's limit is {}.", shape.size(), limits::rank);
        if (std::ranges::any_of(shape, [](const Formula& size) { return size.number().value_or(0) < 0; }))
            fail("By its declaration, its output {} would have a negative size.", outputLabel(&m_op, slot));
        m_shapes[slot] = std::move(shape);
    }

    void setType(std::size_t slot, int type) override {
        if (slot < outputCount())
            m_types[slot] = elementType(type).number;
    }

    void require(const Condition& condition, std::string_view text) override {
        if (m_node.need(condition))
            return;
        const bool canTell = !isOpaque(condition.text());
        fail("It needs {}{}.", text,
             canTell ? formatted(", but those are {} and {}", condition.left.text(), condition.right.text()) : "");
    }

    std::optional<Formulas> standardShape(const std::string& name, const std::vector<Formulas>& shapes,
                                          std::span<const onnx::AttributeProto> attributes) override {
        const Shared<OpDef> op = standardOp("", name, newestKnownOpset(""));
        if (!op)
            fail("ONNX has no op \"{}\".", name);
        onnx::NodeProto proto;
        proto.set_op_type(name);
        proto.add_output("y");
        Facts inputs;
        for (const Formulas& shape : shapes) {
            const OpParameter* parameter = op->input(inputs.size());
            const bool takesFloat = !parameter || std::ranges::contains(parameter->types, "tensor(float)");
            inputs.push_back(factOfType(tensorOf(takesFloat ? dtype::float32 : dtype::int64, shape)));
            proto.add_input("x");
        }
        for (const OpAttribute& wanted : op->attributes) {
            const auto given = std::ranges::find(attributes, wanted.name, &onnx::AttributeProto::name);
            if (const onnx::AttributeProto* own = given != attributes.end() ? &*given : attribute(wanted.name))
                *proto.add_attribute() = *own;
        }
        if (const std::string fault = signatureFault(*op, proto); !fault.empty())
            fail("As {}: {}", name, fault);
        NodeResult inner;
        Facts outputs;
        try {
            outputs = inferOp({*op, proto, inputs}, inner);
        } catch (const Conflict& conflict) {
            throw Error(conflict.what()); // Its slots are not this node's.
        }
        for (const auto& [condition, side] : inner.conditions)
            m_node.need(condition);
        const onnx::TensorShapeProto* shape = outputs[0] ? shapeOf(&outputs[0]->type) : nullptr;
        return shape ? std::optional(readDims(*shape)) : std::nullopt;
    }

    /// What the flags say of the first output.
    void combineInputs() {
        std::optional<Formulas> all = shape(0);
        for (std::size_t slot = 1; all && slot < inputCount(); ++slot) {
            const std::optional<Formulas> other = shape(slot);
            if (m_op.isAggregate && other && other->size() != all->size())
                fail("Its inputs must have one shape, but have the ranks {} and {}.", all->size(), other->size());
            const std::size_t firstRank = shape(0).value_or(Formulas()).size();
            for (std::size_t back = 1; other && back <= std::min(firstRank, other->size()); ++back)
                m_node.match({0, Side::Part::Dimension, firstRank - back},
                             {slot, Side::Part::Dimension, other->size() - back},
                             m_op.isAggregate ? Condition::Kind::Equal : Condition::Kind::Broadcast);
            if (!m_op.isAggregate)
                all = other ? std::optional(broadcast(*all, *other)) : std::nullopt;
        }
        if (all)
            setShape(0, *all);
    }

    Facts outputs() const {
        Facts facts;
        for (std::size_t slot = 0; slot < outputCount(); ++slot)
            facts.push_back(
                factOfType(tensorOf(m_types[slot] != 0 ? m_types[slot] : typeBySignature(slot), m_shapes[slot])));
        return facts;
    }

private:
    int typeBySignature(std::size_t output) const {
        const OpParameter& parameter = *m_op.output(output);
        for (std::size_t slot = 0; parameter.homogeneous && slot < inputCount(); ++slot)
            if (hasInput(slot) && m_op.input(slot)->typeVariable == parameter.typeVariable)
                return inputType(slot);
        const ElementType* type =
            parameter.types.size() == 1 ? findElementType(withoutTensor(parameter.types.front())) : nullptr;
        return type ? type->number : dtype::undefined;
    }

    const SymbolicNode& m_node;
    const OpDef& m_op;
    NodeResult& m_result;
    std::vector<int> m_types;
    std::vector<std::optional<Formulas>> m_shapes;
};

} // namespace

Facts applyDeclaredRule(const SymbolicNode& node, NodeResult& result) {
    const OpDef& op = node.call().op;
    Context context(node, result);
    if (op.isAggregate || op.isCommutative)
        context.combineInputs();
    if (op.shapeFn)
        op.shapeFn(context);
    return context.outputs();
}

} // namespace graft
