#include "core/precision/half_precision.h"

#include "core/base/text.h"
#include "core/infer/fact.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"
#include "core/precision/float32_needs.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/tensor_math.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

namespace graft {
namespace {

bool takesHalf(const OpParameter* parameter) {
    return parameter && std::ranges::contains(parameter->types, "tensor(float16)");
}

class HalfConverter {
public:
    HalfConverter(Rewrite& work, KeptNodes kept)
        : m_work(work), m_old(work.model), m_shapes(work.shapes()), m_kept(std::move(kept)) {}

    void convert() {
        for (const GraphId graph : m_old.graphs())
            m_nodes.append_range(m_old.nodes(graph));
        keepWhatIsInside(m_kept.computing);
        keepWhatIsInside(m_kept.withWeights);
        chooseFunctions();
        for (const NodeId id : m_nodes) {
            m_halfNodes.edit(id) = canBeHalf(id);
            for (const ValueId output : m_old.node(id).outputs)
                if (m_halfNodes[id] && isSingle(output))
                    m_halfValues.edit(output) = true;
        }
        const std::vector<ValueId> values = m_old.values();
        for (const ValueId id : values) {
            m_work.progress.report(static_cast<double>(id.index) / (values.back().index + 1));
            if (isSingle(id))
                convertValue(id);
        }
        std::ranges::for_each(m_nodes, [this](NodeId id) { retypeNode(id); });
        m_work.note("{} of {} now compute in float16, with {} between the two types.",
                    std::ranges::count_if(m_nodes, [this](NodeId id) { return m_halfNodes[id]; }),
                    counted(m_nodes.size(), "node"), counted(m_casts, "Cast"));
    }

private:
    bool isSingle(ValueId id) const {
        return id && m_shapes.type(id) && m_shapes.type(id)->has_tensor_type() &&
               elementTypeOf(m_shapes.type(id)) == dtype::float32;
    }
    bool isPlain(ValueId id) const { return !id || (m_shapes.type(id) && m_shapes.type(id)->has_tensor_type()); }

    void keepWhatIsInside(std::unordered_set<NodeId>& kept) const {
        for (std::vector<NodeId> pending(kept.begin(), kept.end()); !pending.empty();) {
            const Node& node = m_old.node(pending.back());
            pending.pop_back();
            std::vector<GraphId> inner = node.bodies;
            inner.push_back(calledFunction(m_old, node));
            for (const GraphId graph : inner)
                for (const NodeId id : m_old.nodes(graph))
                    if (kept.insert(id).second)
                        pending.push_back(id);
        }
    }

    /// A function takes and gives float16 if all its calls can.
    void chooseFunctions() {
        const auto isPlainPort = [this](const Port& port) { return isPlain(port.value); };
        for (const GraphId id : m_old.root().functions)
            m_halfFunctions.edit(id) = std::ranges::all_of(m_old.graph(id).inputs, isPlainPort) &&
                                       std::ranges::all_of(m_old.graph(id).outputs, isPlainPort);
        for (const NodeId id : m_kept.computing)
            if (const GraphId function = calledFunction(m_old, m_old.node(id)))
                m_halfFunctions.edit(function) = false;
    }

    bool canBeHalf(NodeId id) const {
        const Node& node = m_old.node(id);
        const Shared<OpDef> op = findOp(m_old, node);
        if (op && op->function)
            return m_halfFunctions[op->function];
        const auto plain = [this](ValueId value) { return isPlain(value); };
        if (!op || m_kept.computing.contains(id) || !node.bodies.empty() || node.is("Constant") ||
            node.opType().contains("uantize") || !std::ranges::all_of(node.inputs, plain) ||
            !std::ranges::all_of(node.outputs, plain))
            return false;
        std::set<std::string> variables;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
            if (isSingle(node.inputs[slot]) && takesHalf(op->input(slot)))
                variables.insert(op->input(slot)->typeVariable);
        const bool choosesType =
            (node.is("Cast") || node.is("ConstantOfShape")) &&
            !std::ranges::any_of(node.proto->attribute(), &onnx::AttributeProto::has_ref_attr_name);
        bool touches = !variables.empty();
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
            if (!isSingle(node.outputs[slot]))
                continue;
            if (!takesHalf(op->output(slot)) || !(choosesType || variables.contains(op->output(slot)->typeVariable)))
                return false;
            touches = true;
        }
        return touches;
    }

    bool wantsHalf(const Use& use) const {
        const Shared<OpDef> op = m_halfNodes[use.node] ? findOp(m_old, m_old.node(use.node)) : nullptr;
        return op && (op->function || takesHalf(op->input(use.slot)));
    }

    /// No node that reads a constant which float16 cannot hold is converted, so nothing is clamped here.
    static Tensor halved(const Tensor& tensor) {
        std::size_t clamped = 0;
        return castTensor(tensor, dtype::float16, clamped);
    }

    /// Whether users that compute in float32 can do with the weight as float16 holds it.
    bool takeRoundedWeight(std::span<const Use> uses, ValueId weight) const {
        const auto takesIt = [this](const Use& use) {
            return isLargeWeight(m_old, use) && !m_kept.withWeights.contains(use.node);
        };
        return std::ranges::all_of(uses, takesIt) && fitsHalf(loadConstant(m_old, weight));
    }

    /// Converts a constant, and gives each user and each graph that returns the value the type that it wants.
    void convertValue(ValueId id) {
        Transaction& transaction = m_work.transaction;
        const Value& value = m_old.value(id);
        const bool inHalfFunction = m_halfFunctions[value.graph];
        std::vector<Use> floatUsers;
        std::vector<Use> halfUsers;
        std::vector<Use> indifferentUsers;
        for (const Use& use : m_old.uses(id)) {
            if (m_old.node(use.node).isOneOf("Cast Shape Size"))
                indifferentUsers.push_back(use);
            else if (wantsHalf(use))
                halfUsers.push_back(use);
            else
                floatUsers.push_back(use);
        }
        const bool isReturned = !m_old.returnedBy(id).empty();
        const bool isData = constantTensor(m_old, id) && !(m_old.isInput(id) && value.graph != m_old.main());
        bool isHalf = m_halfValues[id] || (m_old.isInput(id) && inHalfFunction);
        const bool mayBeHalved = isData && indifferentUsers.empty() && !isReturned;
        if (mayBeHalved && (floatUsers.empty() ? !halfUsers.empty() : takeRoundedWeight(floatUsers, id))) {
            setConstantData(transaction, id,
                            storeTensor(transaction, halved(loadConstant(m_old, id)), storedTensor(m_old, id)));
            isHalf = true;
        }
        // A graph returns a value by its name, so that goes to the Cast.
        ValueId same = id;
        ValueId other;
        if (isReturned && isHalf != inHalfFunction && m_old.producer(id)) {
            same = detachOutputKeepingBodies(id);
            other = cast(same, !isHalf, id);
        }
        m_halfValues.edit(id) = isHalf;
        std::vector<Use> usersOfSameType = std::move(indifferentUsers);
        usersOfSameType.append_range(isHalf ? halfUsers : floatUsers);
        for (const Use& use : usersOfSameType)
            transaction.setInput(use.node, use.slot, same);
        const std::vector<Use>& usersOfOtherType = isHalf ? floatUsers : halfUsers;
        for (const Use& use : usersOfOtherType) {
            if (const auto small = other || isHalf ? std::nullopt : smallConstant(m_old, id))
                other = addConstant(transaction, value.graph, value.name + "_fp16", halved(*small));
            if (!other)
                other = cast(same, !isHalf, {});
            transaction.setInput(use.node, use.slot, other);
        }
    }

    ValueId detachOutputKeepingBodies(ValueId id) {
        const NodeId producer = m_old.producer(id);
        const std::vector<ValueId>& outputs = m_old.node(producer).outputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(outputs, id) - outputs.begin());
        const ValueId fresh = addOutputValue(m_work.transaction, producer, slot);
        m_work.transaction.setOutput(producer, slot, fresh);
        return fresh;
    }

    ValueId cast(ValueId id, bool toHalf, ValueId output) {
        ++m_casts;
        GraphWriter graph = GraphWriter::after(m_work.transaction, id);
        return ops::Cast(graph).input(id).to(toHalf ? dtype::float16 : dtype::float32).build(output);
    }

    /// Also marks it as edited, which has the types that the file declares refreshed.
    void retypeNode(NodeId id) {
        if (!m_halfNodes[id])
            return;
        const Node& node = m_old.node(id);
        const bool givesHalf = !node.outputs.empty() && m_halfValues[node.outputs.front()];
        // Unoptimised, ONNX Runtime refuses a Cast from float16 to float16.
        if (givesHalf && node.is("Cast") &&
            (m_halfValues[node.input(0)] || elementTypeOf(m_shapes.type(node.input(0))) == dtype::float16)) {
            const Node now = m_work.model.node(id);
            m_work.transaction.erase(id);
            replaceValue(m_work.transaction, now.outputs.front(), now.input(0));
            return;
        }
        changeNode(m_work.transaction, id, [&](onnx::NodeProto& proto) {
            if (givesHalf && node.is("Cast"))
                putAttribute(proto, onnx::MakeAttribute("to", std::int64_t{dtype::float16}));
            if (givesHalf && node.is("ConstantOfShape")) {
                const Tensor fill = node.attribute("value") ? loadTensor(m_old, node.attribute("value")->t())
                                                            : filledTensor(scalarTensor(dtype::float32, 0), {1});
                putAttribute(proto, onnx::MakeAttribute("value", toProto(halved(fill))));
            }
        });
    }

    Rewrite& m_work;
    const Model m_old;
    const Shapes m_shapes;
    KeptNodes m_kept;
    std::vector<NodeId> m_nodes;
    Table<GraphId, bool> m_halfFunctions;
    Table<NodeId, bool> m_halfNodes;
    Table<ValueId, bool> m_halfValues;
    std::size_t m_casts = 0;
};

} // namespace

bool isLargeWeight(const Model& model, const Use& use) {
    constexpr std::size_t minElements = 4096;
    static const auto layers = splitList("MatMul Gemm Einsum Conv ConvTranspose Gather Transpose LSTM GRU RNN", ' ');
    const Node& node = model.node(use.node);
    const ValueId input = node.input(use.slot);
    return input && hasStoredData(model, input) && std::ranges::contains(layers, node.opType()) &&
           storedShape(model, input).count() >= minElements;
}

void convertToHalf(Rewrite& work, KeptNodes kept) {
    HalfConverter(work, std::move(kept)).convert();
}

} // namespace graft
