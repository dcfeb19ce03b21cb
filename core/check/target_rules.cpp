#include "core/check/target_rules.h"

#include "core/base/text.h"
#include "core/check/checks.h"
#include "core/infer/fact.h"
#include "core/model/command_words.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"

#include <onnx/defs/schema.h>

namespace graft {
namespace {

bool hasStaticShape(const onnx::TypeProto* type) {
    const onnx::TensorShapeProto* shape = shapeOf(type);
    return shape && std::ranges::all_of(shape->dim(), [](const auto& dim) { return dim.has_dim_value(); });
}

std::string targetKeyOf(const Node& node) {
    return lowerCase(qualifiedName(node.domain(), node.opType()));
}

/// Null if the target says nothing of that op.
const std::set<int>* entryFor(const std::map<std::string, std::set<int>>& byOp, const Node& node) {
    const auto found = byOp.find(targetKeyOf(node));
    return found == byOp.end() ? nullptr : &found->second;
}

void markFoldable(const Model& model, const Shapes& shapes, GraphId graph, Table<NodeId, bool>& isFoldable) {
    const auto isKnown = [&](ValueId id) { return isConstant(model, id) || isFoldable[model.producer(id)]; };
    for (const NodeId id : topologicalOrder(model, graph).nodes) {
        const Node& node = model.node(id);
        // The runtime leaves quantized weights to the provider.
        const bool stays = node.is("DequantizeLinear") || node.opType().starts_with("Random") || !node.bodies.empty();
        const bool readsFixedSize =
            node.isOneOf("Shape Size") && node.input(0) && hasStaticShape(shapes.type(node.input(0)));
        isFoldable.edit(id) = readsFixedSize || (!stays && std::ranges::all_of(dependencies(model, id), isKnown));
        for (const GraphId body : node.bodies)
            markFoldable(model, shapes, body, isFoldable);
    }
}

bool isAllZero(const Model& model, ValueId id) {
    const std::optional<onnx::TensorProto> stored = constantTensor(model, id);
    if (!stored || !dataProblem(model, *stored).empty())
        return false;
    const Tensor tensor = loadTensor(model, *stored);
    return std::ranges::all_of(tensor.bytes.view(), [](char byte) { return byte == 0; });
}

} // namespace

Table<NodeId, bool> foldableNodes(const Model& model, const Shapes& shapes) {
    Table<NodeId, bool> isFoldable;
    for (const GraphId graph : model.graphs())
        if (!model.graph(graph).owner)
            markFoldable(model, shapes, graph, isFoldable);
    return isFoldable;
}

TargetRules::TargetRules(const Model& model, const Shapes& shapes, const Target& target, DimValues sizes)
    : m_model(model),
      m_shapes(shapes),
      m_target(target),
      m_sizes(std::move(sizes)),
      m_hasFreeSizes(!inputSymbols(model).empty()) {
    if (!target.provider.empty())
        m_isFoldable = foldableNodes(model, shapes);
}

std::string TargetRules::sentence(const TargetRefusal& refusal) const {
    return formatted("The target {} {}.", m_target.name, refusal.text);
}

bool TargetRules::isExempt(NodeId id) const {
    const Node& node = m_model.node(id);
    return node.is("Constant") || calledFunction(m_model, node) || m_isFoldable[id];
}

bool TargetRules::isKnownBeforehand(ValueId id) const {
    return isConstant(m_model, id) || m_isFoldable[m_model.producer(id)];
}

bool TargetRules::followsFromSizes(ValueId id) const {
    return id && m_shapes.fact(id) && !m_shapes.fact(id)->fromData;
}

std::optional<TargetRefusal> TargetRules::refusalOf(NodeId id) const {
    if (isExempt(id))
        return std::nullopt;
    if (std::optional<TargetRefusal> refusal = ofSizeArithmetic(id))
        return refusal;
    const Node& node = m_model.node(id);
    if (!m_target.takesBodies && m_model.graph(node.graph).owner)
        return TargetRefusal{"takes no node inside an If, a Loop or a Scan"};
    std::vector<ValueId> values = node.inputs;
    values.append_range(node.outputs);
    std::erase(values, ValueId{});
    for (const auto rule : {&TargetRules::ofDynamicShape, &TargetRules::ofType, &TargetRules::ofRank})
        for (const ValueId value : values)
            if (std::optional<TargetRefusal> refusal = (this->*rule)(value))
                return refusal;
    return ofOp(id);
}

std::optional<TargetRefusal> TargetRules::ofOpset() const {
    const int opset = opsetOf(m_model, m_model.main(), "");
    if (opset == 0 || (opset >= m_target.lowestOpset && opset <= m_target.highestOpset))
        return std::nullopt;
    const std::string from = m_target.lowestOpset > 0 ? formatted("{} to ", m_target.lowestOpset) : "at most ";
    const std::string nearest = std::to_string(std::clamp(opset, m_target.lowestOpset, m_target.highestOpset));
    return TargetRefusal{formatted("takes opset {}{}, and the model imports {}", from, m_target.highestOpset, opset),
                         plainFix("Convert to opset " + nearest, {"set-opset", nearest})};
}

bool TargetRules::listsOp(const Node& node) const {
    const auto lists = [&node](const std::set<std::string>& ops) {
        return ops.contains(targetKeyOf(node)) || ops.contains(lowerCase(qualifiedName(node.domain(), "*")));
    };
    return (!m_target.ops || lists(*m_target.ops)) && !lists(m_target.forbiddenOps);
}

std::optional<TargetRefusal> TargetRules::ofOp(NodeId id) const {
    const Node& node = m_model.node(id);
    if (!listsOp(node) || (!m_target.takesBodies && !node.bodies.empty()))
        return TargetRefusal{formatted("does not take {}", qualifiedName(node.domain(), node.opType())), opFix(node)};
    return ofOperands(node).or_else([&] { return ofQuantization(id); });
}

std::optional<TargetRefusal> TargetRules::ofOperands(const Node& node) const {
    const ValueId data = node.input(node.is("Where") ? 1 : 0);
    const onnx::TypeProto* type = data ? m_shapes.type(data) : nullptr;
    if (const std::set<int>* types = entryFor(m_target.typesOfOp, node);
        types && type && !types->contains(elementTypeOf(type)))
        return TargetRefusal{formatted("does not take {} on {}", node.opType(), typeName(type)),
                             followsFromSizes(node.output(0)) ? staticFix() : Fix()};
    if (const std::set<int>* ranks = entryFor(m_target.ranksOfOp, node);
        ranks && shapeOf(type) && !ranks->contains(shapeOf(type)->dim_size()))
        return TargetRefusal{formatted("does not take {} on a rank of {}", node.opType(), shapeOf(type)->dim_size())};
    const std::set<int>* slots = entryFor(m_target.constantInputsOfOp, node);
    if (!slots)
        return std::nullopt;
    for (const int slot : *slots) {
        const ValueId input = node.input(static_cast<std::size_t>(slot));
        if (!input || isKnownBeforehand(input))
            continue;

        const std::string label = inputLabel(findOp(m_model, node).get(), static_cast<std::size_t>(slot));
        return TargetRefusal{formatted("takes {} only with a constant as its input \"{}\"", node.opType(), label),
                             followsFromSizes(input) ? staticFix() : Fix()};
    }
    return std::nullopt;
}

std::optional<TargetRefusal> TargetRules::ofQuantization(NodeId id) const {
    const Node& node = m_model.node(id);
    if (!node.isOneOf("QuantizeLinear DequantizeLinear"))
        return std::nullopt;
    const ValueId quantized = node.is("QuantizeLinear") ? node.output(0) : node.input(0);
    const onnx::TypeProto* type = quantized ? m_shapes.type(quantized) : nullptr;
    const NodeId maker = quantized ? m_model.producer(quantized) : NodeId{};
    Fix fix;
    if (maker && m_model.node(maker).is("QuantizeLinear"))
        fix = {"Remove the Q/DQ pair", [id](const Model& model) {
                   return commandWords(model, model.node(id).graph, "remove-qdq", {nodeReference(model, id)});
               }};
    if (m_target.quantizedTypes && type && !m_target.quantizedTypes->contains(elementTypeOf(type)))
        return TargetRefusal{formatted("does not take quantization to {}", typeName(type)), fix};
    if (m_target.needsSymmetricQuantization && node.input(2) && !isAllZero(m_model, node.input(2)))
        return TargetRefusal{"takes only symmetric quantization, whose zero points are 0", fix};
    return std::nullopt;
}

std::optional<TargetRefusal> TargetRules::ofSizeArithmetic(NodeId id) const {

    const Node& node = m_model.node(id);
    if (!m_target.leavesSizesToCpu || !node.output(0) || node.is("Shape"))
        return std::nullopt;
    const Shared<Fact>& fact = m_shapes.fact(node.output(0));
    if (!fact || fact->fromData || !fact->elements)
        return std::nullopt;
    return TargetRefusal{"leaves the arithmetic on sizes to the CPU", staticFix()};
}

/// An int64 constant is an axis or a shape, which a compiler reads and no kernel does.
std::optional<TargetRefusal> TargetRules::ofType(ValueId id) const {
    const onnx::TypeProto* type = m_shapes.type(id);
    if (!m_target.types || !type || m_target.types->contains(elementTypeOf(type)))
        return std::nullopt;
    if (elementTypeOf(type) == dtype::int64 && isKnownBeforehand(id))
        return std::nullopt;
    return about(id, "does not take this type");
}

std::optional<TargetRefusal> TargetRules::ofRank(ValueId id) const {
    const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
    if (!shape || shape->dim_size() <= m_target.highestRank)
        return std::nullopt;
    return about(id, "does not take so high a rank");
}

std::optional<TargetRefusal> TargetRules::ofDynamicShape(ValueId id) const {
    if (!m_target.staticShapes || hasStaticShape(m_shapes.type(id)))
        return std::nullopt;
    const bool dependsOnData = shapeText(m_shapes.type(id)).contains(dataSizeText);
    return about(id, "takes only static shapes", m_hasFreeSizes && !dependsOnData ? staticFix() : Fix());
}

TargetRefusal TargetRules::about(ValueId id, std::string_view text, Fix fix) const {
    return {formatted("{}: \"{}\" is {}", text, m_model.value(id).name, typeText(m_shapes.type(id))), std::move(fix)};
}

Fix TargetRules::staticFix() const {
    if (!m_hasFreeSizes)
        return plainFix("Simplify", {"simplify"});
    Words words{"make-static"};
    for (const auto& [name, size] : m_sizes)
        words.push_back(formatted("{}={}", name, size));
    return plainFix("Make the sizes static", std::move(words));
}

Fix TargetRules::opFix(const Node& node) const {
    if (node.isOneOf("Identity Dropout"))
        return plainFix("Remove what does nothing", {"drop-no-ops"});
    if (followsFromSizes(node.output(0)) && node.bodies.empty() && !node.is("DequantizeLinear"))
        return staticFix();
    const Shared<OpDef> op = findOp(m_model, node);
    if (op && op->schema && (op->schema->HasFunction() || op->schema->HasContextDependentFunction()))
        return plainFix("Expand into its definition", {"expand", "--op", node.opType()});
    return {};
}

} // namespace graft
