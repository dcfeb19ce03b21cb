#include "core/rewrite/computing/tensor_writer.h"

#include "core/infer/dim_formulas.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"
#include "core/surgery/opset/node_conversion.h"

#include <onnx_builders.h>

namespace graft {
namespace {

/// Booleans, then integers, then floats.
int kindRank(const ElementType& type) {
    if (type.kind == ElementType::Kind::Float)
        return 2;
    return type.isInteger() ? 1 : 0;
}

/// A type that holds the elements of both.
int promotedType(int a, int b) {
    const ElementType& first = elementType(a);
    const ElementType& second = elementType(b);
    if (a == b)
        return a;
    if (!first.isReal() || !second.isReal())
        fail("{} and {} cannot be combined.", first.name, second.name);
    if (kindRank(first) != kindRank(second))
        return kindRank(first) > kindRank(second) ? a : b;
    if (first.kind != second.kind)
        return dtype::int64;
    if (first.bits == second.bits)
        return dtype::float32;
    return first.bits > second.bits ? a : b;
}

/// Whether `shorter` is known to broadcast against the end of `longer`, as NumPy lines them up.
bool fitsAtEnd(const Formulas& shorter, const Formulas& longer) {
    for (const auto& [a, b] : std::views::zip(shorter | std::views::reverse, longer | std::views::reverse))
        if (!a.is(b) && !a.is(1) && !b.is(1))
            return false;
    return true;
}

/// Fixed sizes may be equal by chance, so it takes a name such as the batch's to show which axes belong together.
bool equalsStart(const Formulas& shorter, const Formulas& longer) {
    return !shorter.front().number() &&
           std::ranges::equal(shorter, std::span(longer).first(shorter.size()), &Formula::is);
}

} // namespace

bool isFloatType(int type) {
    return elementType(type).kind == ElementType::Kind::Float;
}

TensorWriter::TensorWriter(Rewrite& work, GraphId graph, std::string stem)
    : m_work(work),
      m_inferred(work.model),
      m_shapes(work.shapes()),
      m_graph(work.transaction, graph, {}, std::move(stem)) {}

int TensorWriter::typeOf(ValueId id) const {
    const int type = elementTypeOf(m_shapes.type(id));
    if (type == dtype::undefined)
        fail("\"{}\" is no tensor of a known element type.", m_work.model.value(id).name);
    return type;
}

Formulas TensorWriter::dimsOf(ValueId id) const {
    const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
    if (!shape)
        fail("The number of axes of \"{}\" is not known.", m_work.model.value(id).name);
    return readDims(*shape);
}

std::int64_t TensorWriter::axisOf(ValueId id, std::int64_t axis) const {
    const std::int64_t rank = std::ssize(dimsOf(id));
    if (axis < -rank || axis >= rank)
        fail("{} has no axis {}.", typeText(m_shapes.type(id)), axis);
    return axis < 0 ? axis + rank : axis;
}

NodeDraft TensorWriter::draft(std::string_view op, const std::vector<ValueId>& inputs) {
    // With version 0 the draft leaves the conversion to build(), which knows the shapes that it may need.
    NodeDraft node(m_graph, op, 0);
    node.setInput(0, inputs);
    return node;
}

ValueId TensorWriter::build(NodeDraft node) {
    const Model& model = m_work.model;
    const ValueId output = node.build({ValueId{}}).front();
    const NodeId id = model.producer(output);
    const int version = standardOp("", model.node(id).opType(), newestKnownOpset(""))->sinceVersion;
    if (opsetOf(model, m_graph.graph(), "") < version)
        convertNode(m_work.transaction, id, version, m_shapes);
    return checked(output);
}

ValueId TensorWriter::checked(ValueId id) {
    const Model& model = m_work.model;
    ChangeSet changes{.graphs = {m_graph.graph()}};
    for (std::vector<ValueId> pending{id}; !pending.empty();) {
        const ValueId value = pending.back();
        pending.pop_back();
        if (!value || m_inferred.has(value) || std::ranges::contains(changes.values, value))
            continue;
        changes.values.push_back(value);
        if (const NodeId producer = model.producer(value)) {
            changes.nodes.push_back(producer);
            pending.append_range(model.node(producer).inputs);
            pending.append_range(model.node(producer).outputs);
        }
    }
    changes.relinked = changes.values;
    changes.removeDuplicates();
    m_shapes.update(model, changes, m_work.progress);
    m_inferred = model;
    m_added.append_range(changes.nodes);
    for (const NodeId node : changes.nodes)
        if (!m_shapes.fault(node).empty())
            fail("{} does not fit: {}", model.node(node).opType(), m_shapes.fault(node));
    return id;
}

ValueId TensorWriter::converted(const TensorOperand& operand, int type) {
    if (operand.value && typeOf(operand.value) == type)
        return operand.value;
    if (operand.value)
        return checked(ops::Cast(m_graph).input(operand.value).to(type).build());

    TensorBuilder number(type);
    if (isFloatType(type))
        number.addNumber(operand.real);
    else
        number.addText(operand.whole ? std::to_string(*operand.whole) : formatted("{}", operand.real));
    const Tensor constant = number.finish({});
    const double stored = constant.numberAt(0);
    if (std::isinf(stored) != std::isinf(operand.real) || (stored == 0) != (operand.real == 0))
        fail("{} cannot hold {}. Cast the value to a wider type first.", elementType(type).name, operand.real);
    return checked(m_graph.constant(constant));
}

ValueId TensorWriter::asFloat(const TensorOperand& operand) {
    const int type = commonType({operand});
    return converted(operand, isFloatType(type) ? type : dtype::float32);
}

int TensorWriter::commonType(const std::vector<TensorOperand>& operands) const {
    int type = dtype::undefined;
    bool hasFraction = false;
    bool hasNumber = false;
    for (const TensorOperand& operand : operands) {
        if (operand.value)
            type = type == dtype::undefined ? typeOf(operand.value) : promotedType(type, typeOf(operand.value));
        hasNumber = hasNumber || !operand.value;
        hasFraction = hasFraction || (!operand.value && !operand.whole);
    }
    if (hasFraction && !isFloatType(type))
        return dtype::float32;
    return type == dtype::undefined || (hasNumber && type == dtype::boolean) ? dtype::int64 : type;
}

std::vector<ValueId> TensorWriter::unified(const std::vector<TensorOperand>& operands, int type) {
    std::vector<ValueId> values;
    values.reserve(operands.size());
    for (const TensorOperand& operand : operands)
        values.push_back(converted(operand, type));
    lineUp(values);
    return values;
}

void TensorWriter::lineUp(std::vector<ValueId>& values) {
    if (!std::ranges::all_of(values, [this](ValueId id) { return shapeOf(m_shapes.type(id)) != nullptr; }))
        return;
    const ValueId widest = std::ranges::max(values, {}, [this](ValueId id) { return dimsOf(id).size(); });
    const Formulas longer = dimsOf(widest);
    for (ValueId& value : values) {
        // NumPy would hold a count for each sample against the last axis, which is wrong for any batch but 1.
        const Formulas shorter = dimsOf(value);
        if (shorter.size() == longer.size() || fitsAtEnd(shorter, longer) || !equalsStart(shorter, longer))
            continue;
        m_work.note("{} was lined up with the first axes of {}, since it does not fit the last.",
                    shapeText(m_shapes.type(value)), shapeText(m_shapes.type(widest)));
        const Dims axes(std::from_range, std::views::iota(std::ssize(shorter), std::ssize(longer)));
        value = add("Unsqueeze", {value, m_graph.ints(axes, "axes")});
    }
}

} // namespace graft
