#include "core/surgery/opset/node_conversion.h"

#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/surgery/opset/conversion.h"
#include "core/surgery/rewrite.h"

namespace graft {
namespace {

bool sameValue(const onnx::AttributeProto& a, const onnx::AttributeProto& b) {
    return a.ref_attr_name().empty() && a.i() == b.i() && a.f() == b.f() && a.s() == b.s() &&
           std::ranges::equal(a.ints(), b.ints()) && std::ranges::equal(a.floats(), b.floats()) &&
           std::ranges::equal(a.strings(), b.strings());
}

/// What no adapter has dealt with must either be in both versions, or say no more than the default.
void fitSignature(Conversion& node, const OpDef& from, const OpDef& to) {
    for (const OpAttribute& old : from.attributes) {
        const onnx::AttributeProto* given = node.attribute(old.name);
        if (!given || to.attribute(old.name))
            continue;
        const bool isPlain =
            old.name == "dilations" && std::ranges::all_of(given->ints(), [](std::int64_t n) { return n == 1; });
        if (!isPlain && !(old.defaultValue && sameValue(*given, *old.defaultValue)))
            fail("There it has no attribute {}.", old.name);
        node.unset(old.name);
    }
    while (!node.outputs.empty() && !to.output(node.outputs.size() - 1) && !node.model.isUsed(node.outputs.back()))
        node.outputs.pop_back();
    while (node.inputs.size() > to.minInputs && !node.inputs.back())
        node.inputs.pop_back();
    if (!node.inputs.empty() && !to.input(node.inputs.size() - 1))
        fail("There it has no input {}.", inputLabel(&from, node.inputs.size() - 1));
    if (!node.outputs.empty() && !to.output(node.outputs.size() - 1))
        fail("There it has no output {}.", outputLabel(&from, node.outputs.size() - 1));
}

} // namespace

const onnx::AttributeProto* Conversion::attribute(std::string_view name) const {
    const auto found = std::ranges::find(proto.attribute(), name, &onnx::AttributeProto::name);
    return found == proto.attribute().end() ? nullptr : &*found;
}

std::int64_t Conversion::integer(std::string_view name, std::int64_t otherwise) const {
    const onnx::AttributeProto* found = attribute(name);
    if (found && !found->ref_attr_name().empty())
        fail("Its {} is set by the function's caller. Inline the function first.", name);
    return found ? found->i() : otherwise;
}

std::string Conversion::text(std::string_view name, const std::string& otherwise) const {
    integer(name, 0);
    return attribute(name) ? attribute(name)->s() : otherwise;
}

void Conversion::unset(std::string_view name) {
    eraseAttribute(proto, name);
}

void Conversion::setInput(std::size_t slot, ValueId value) {
    inputs.resize(std::max(inputs.size(), slot + 1));
    inputs[slot] = value;
}

int Conversion::knownRank() const {
    if (rank < 0)
        fail("That takes the rank of its input, which is unknown.");
    return rank;
}

int Conversion::knownType() const {
    const int type = elementTypeOf(shapes.type(input(0)));
    if (type == dtype::undefined)
        fail("That takes the type of its input, which is unknown.");
    return type;
}

GraphWriter Conversion::before() const {
    return GraphWriter::before(transaction, id);
}

void Conversion::append(const std::function<void(GraphWriter&, ValueId, ValueId)>& tail) {
    const ValueId old = std::exchange(outputs.at(0), addOutputValue(transaction, id, 0));
    store();
    GraphWriter after = GraphWriter::after(transaction, outputs[0]);
    tail(after, outputs[0], old);
}

void Conversion::store() {
    Node node = model.node(id);
    if (node.inputs == inputs && node.outputs == outputs &&
        node.proto->SerializeAsString() == proto.SerializeAsString())
        return;
    node.proto = share(proto);
    node.inputs = inputs;
    node.outputs = outputs;
    node.edited = true;
    transaction.put(id, std::move(node));
}

void convertNode(Transaction& transaction, NodeId id, int from, const Shapes& shapes) {
    const Model& model = transaction.model();
    const Node old = model.node(id);
    const std::string domain(old.domain());
    const int to = opsetOf(model, old.graph, domain);
    const Shared<OpDef> first = standardOp(domain, old.opType(), from);
    if (!first || first == standardOp(domain, old.opType(), to))
        return;
    const onnx::TensorShapeProto* shape = shapeOf(shapes.type(old.input(0)));
    Conversion node{transaction, model,      shapes,      id,
                    *old.proto,  old.inputs, old.outputs, shape ? shape->dim_size() : -1};
    for (int at = from, step = to > from ? 1 : -1; at != to; at += step) {
        const Shared<OpDef> source = standardOp(domain, node.proto.op_type(), at);
        if (source == standardOp(domain, node.proto.op_type(), at + step))
            continue;
        try {
            if (domain.empty()) {
                if (step > 0)
                    adaptUp(node, at + 1);
                else
                    adaptDown(node, at);
            }
            if (const Shared<OpDef> target = standardOp(domain, node.proto.op_type(), at + step)) {
                if (target->isDeprecatedAt(at + step) && at + step == to)
                    fail("There it is deprecated.");
                fitSignature(node, *source, *target);
                continue;
            }
        } catch (const Error& error) {
            fail("{} cannot be written at opset {}. {}", describe(model, id), to, error.what());
        }
        throw NeedsOpset(describe(model, id), at, to);
    }
    node.store();
    dropUnusedUpstream(transaction, old.inputs);
}

void convertNodes(Transaction& transaction, std::vector<NodeId> nodes, int from, const Shapes& shapes) {
    const Model& model = transaction.model();
    for (std::size_t next = 0; next < nodes.size(); ++next)
        for (const GraphId body : model.node(nodes[next]).bodies)
            nodes.append_range(model.nodes(body));
    for (const NodeId id : nodes)
        if (model.has(id) && model.node(id).domain().empty())
            convertNode(transaction, id, from, shapes);
}

} // namespace graft
