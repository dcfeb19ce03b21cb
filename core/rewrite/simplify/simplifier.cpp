#include "core/rewrite/simplify/simplifier.h"

#include "core/infer/dim_formulas.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"

#include "core/runtime/runtime.h"

namespace graft {
namespace {

/// The model with only those claims that runs are held to. Exporters declare "past + 1" for a mask of any length, and
/// one name for sizes that have nothing in common; and a caller may override a weight that is an input.
Model withoutLooseClaims(Model model) {
    Transaction transaction(model);
    std::map<std::pair<std::string, int>, std::string> names;
    std::set<std::string> taken;
    for (const Port& port : model.graph(model.main()).inputs.toVector()) {
        Value value = model.value(port.value);
        if (value.isWeight() && model.root().proto->ir_version() < 4)
            continue;
        onnx::ValueInfoProto info = value.declared ? *value.declared : onnx::ValueInfoProto();
        for (int axis = 0; axis < info.type().tensor_type().shape().dim_size(); ++axis) {
            auto& dim = *info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(axis);
            const std::string old = dim.dim_param();
            if (isPlaceholderName(old))
                continue;
            const auto [entry, isNew] = names.try_emplace({old, axis}, old);
            while (isNew && (!isSizeName(entry->second) || !taken.insert(entry->second).second))
                entry->second = isSizeName(entry->second) ? entry->second + "_" : formatted("size{}_", names.size());
            dim.set_dim_param(entry->second);
        }
        transaction.put(port.value, {.graph = value.graph, .name = value.name, .declared = share(std::move(info))});
    }
    transaction.commit();
    return model;
}

} // namespace

Simplifier::Simplifier(MeasuringRewrite& rewrite, GraphId graph)
    : work(rewrite), transaction(rewrite.transaction), model(rewrite.model), m_graph(graph) {}

Simplifier::~Simplifier() = default;

std::vector<GraphId> Simplifier::graphs() const {
    std::vector<GraphId> all = model.graphs();
    std::erase_if(all, [this](GraphId id) { return m_graph && !isWithin(model, id, m_graph); });
    return all;
}

void Simplifier::forEachNode(const std::function<void(NodeId, const Node&)>& visit) {
    for (const GraphId graph : graphs()) {
        for (const NodeId id : std::vector(std::from_range, model.nodes(graph))) {
            if (!model.has(id) || !m_shapes.fault(id).empty())
                continue;
            work.progress.check();
            const Node node = model.node(id);
            if (node.domain().empty() && !node.outputs.empty() && node.outputs.front() &&
                std::ranges::none_of(node.proto->attribute(), &onnx::AttributeProto::has_ref_attr_name))
                visit(id, node);
        }
    }
}

void Simplifier::inferAgain() {
    const Model trusted = withoutLooseClaims(model);
    m_shapes = Shapes(trusted, {}, work.progress);
    m_batches.clear();
    const std::vector<ValueId> inputs = requiredInputs(trusted);
    for (const Symbol& symbol : inputSymbols(trusted))
        if (symbol.axis == 0 && symbol.input == inputs.front())
            m_batches.insert(symbol.name);
}

std::optional<Formulas> Simplifier::dimsOf(ValueId id) const {
    const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
    return shape ? std::optional(readDims(*shape)) : std::nullopt;
}

std::optional<Formulas> Simplifier::elementsIn(ValueId id) const {
    const int type = elementTypeOf(m_shapes.type(id));
    if (type != dtype::int64 && type != dtype::int32 && type != dtype::boolean)
        return std::nullopt;
    const std::optional<Elements> elements = elementsOf(*m_shapes.fact(id));
    if (!elements || !std::ranges::all_of(*elements, [](const Element& element) { return element.whole().isKnown(); }))
        return std::nullopt;
    return *elements | std::views::transform(&Element::whole) | std::ranges::to<Formulas>();
}

bool Simplifier::mayBeZero(const Formula& size) const {
    return size.valueAt([this](const std::string& name) { return m_batches.contains(name) ? 1 : 0; }).value_or(0) == 0;
}

std::optional<Dims> Simplifier::reshapeTarget(ValueId input, ValueId output) const {
    const Formulas from = dimsOf(input).value_or(Formulas());
    const std::optional<Formulas> to = dimsOf(output);
    if (!to)
        return std::nullopt;
    Dims target;
    std::vector<std::size_t> emptiable;
    for (std::size_t axis = 0; axis < to->size(); ++axis) {
        const Formula& size = (*to)[axis];
        const bool isCopy = axis < from.size() && from[axis].is(size);
        // In a Reshape's target, 0 copies the input's size and -1 takes what is left.
        const std::int64_t number = size.number().value_or(0);
        if (number > 0)
            target.push_back(number);
        else
            target.push_back(isCopy ? 0 : -1);
        if (isCopy && mayBeZero(size))
            emptiable.push_back(axis);
    }
    // A -1 cannot be worked out beside an empty axis.
    const auto open = std::ranges::count(target, -1);
    return open == 0 || (open == 1 && emptiable.empty()) ? std::optional(target) : std::nullopt;
}

NodeId Simplifier::soleFeeder(ValueId value, NodeId user) const {
    return value && model.uses(value).size() == 1 && model.returnedBy(value).empty() ? feeder(value, user) : NodeId{};
}

NodeId Simplifier::feeder(ValueId value, NodeId user) const {
    const NodeId id = value ? model.producer(value) : NodeId{};
    if (!id)
        return {};
    const Node& node = model.node(id);
    const bool isPlain = node.graph == model.node(user).graph && node.domain().empty() && node.outputs.size() == 1 &&
                         node.input(0) && m_shapes.fault(id).empty() &&
                         std::ranges::none_of(node.proto->attribute(), &onnx::AttributeProto::has_ref_attr_name);
    return isPlain ? id : NodeId{};
}

bool Simplifier::canReplace(ValueId value, ValueId source) const {
    const GraphId graph = model.value(value).graph;
    if (!source || !model.isDefined(source))
        return false;
    // Inside a body the name may mean another value.
    if (model.valuesNamed(model.value(source).name, 2).size() > 1)
        for (const Use& use : model.uses(value))
            if (findVisible(model, model.node(use.node).graph, model.value(source).name) != source)
                return false;
    return model.returnedBy(value).empty() ||
           (std::ranges::equal(model.returnedBy(value), std::array{graph}) && model.producer(source) &&
            model.value(source).graph == graph && model.returnedBy(source).empty());
}

void Simplifier::bypass(NodeId id, ValueId source) {
    const ValueId output = model.node(id).outputs.front();
    transaction.erase(id);
    replaceValue(transaction, output, source);
}

void Simplifier::makeConstant(ValueId id, onnx::TensorProto data) {
    // Runtimes are happier with an output that a node makes.
    if (!model.returnedBy(id).empty()) {
        onnx::NodeProto constant;
        constant.set_op_type("Constant");
        transaction.insert({.graph = model.value(id).graph, .proto = share(std::move(constant)), .outputs = {id}});
    }
    setConstantData(transaction, id, std::move(data));
}

Runtime& Simplifier::runtime() {
    if (!m_runtime)
        m_runtime = work.runtimes();
    return *m_runtime;
}

} // namespace graft
