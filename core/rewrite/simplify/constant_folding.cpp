#include "core/infer/rules/symbolic_node.h"
#include "core/judge/discrepancy.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/simplify/simplifier.h"
#include "core/runtime/run_copy.h"
#include "core/runtime/runtime.h"
#include "core/surgery/constants.h"

namespace graft {
namespace {

constexpr std::uint64_t largestComputed = std::uint64_t{1} << 31;
constexpr std::uint64_t largestBatch = std::uint64_t{1} << 28;
/// The runtime's time to load a model grows with the square of its nodes.
constexpr std::size_t maxNodesOfBatch = 1000;

void hoistConstants(Simplifier& on) {
    on.forEachNode([&on](NodeId id, const Node& node) {
        const ValueId output = node.outputs.front();
        if (!node.is("Constant") || !on.model.returnedBy(output).empty() || on.model.graph(node.graph).function ||
            on.model.root().proto->ir_version() < 4)
            return;
        if (std::optional<onnx::TensorProto> tensor = constantTensor(on.model, output)) {
            on.transaction.erase(id);
            setConstantData(on.transaction, output, std::move(*tensor));
        }
    });
}

/// Folds the nodes of one graph.
class Folder {
public:
    /// The folders of all graphs share `copier`, which takes a pass over the whole model to make.
    Folder(Simplifier& on, std::optional<RunCopier>& copier) : m_on(on), m_model(on.model), m_copier(copier) {}

    /// Nodes are offered in order.
    void consider(NodeId id, const Node& node) {
        const Shared<OpDef> op = findOp(m_model, node);
        // Quantised weights are meant to stay so.
        if (!op || !op->schema || op->isStateful || !node.bodies.empty() || node.is("Constant") || node.is("Dropout") ||
            node.opType().contains("uantize") || m_on.unfoldable.contains(id))
            return;
        const auto isKnown = [this](ValueId input) {
            return !input || m_computable[m_model.producer(input)] || (isFixed(m_model, input) && !isUnreadable(input));
        };
        if (!std::ranges::all_of(node.inputs, isKnown) || outputBytes(node) > largestComputed)
            return;
        m_computable.edit(id) = true;
        m_externalSources.edit(id) = externalSource(node);
        m_nodes.push_back(id);
    }

    void fold() {
        shareOutCredit();
        std::vector<NodeId> batch;
        std::uint64_t bytes = 0;
        Table<NodeId, bool> goes;
        for (const NodeId id : m_nodes | std::views::reverse) {
            const Node& node = m_model.node(id);
            const auto isNeeded = [&](ValueId output) {
                return output &&
                       (!m_model.returnedBy(output).empty() ||
                        std::ranges::any_of(m_model.uses(output), [&goes](const Use& use) { return !goes[use.node]; }));
            };
            const auto isTensor = [this](ValueId output) {
                return !m_on.shapes().type(output) || m_on.shapes().type(output)->has_tensor_type();
            };
            const bool needed = std::ranges::any_of(node.outputs, isNeeded);
            goes.edit(id) =
                !needed || (isAffordable(id, outputBytes(node)) && std::ranges::all_of(node.outputs, isTensor));
            if (!needed || !goes[id])
                continue;
            batch.push_back(id);
            bytes += outputBytes(node);
            if (bytes > largestBatch || batch.size() == maxNodesOfBatch) {
                compute(std::exchange(batch, {}));
                bytes = 0;
            }
        }
        compute(batch);
        for (auto& [id, outputs] : m_results) {
            m_on.transaction.erase(id);
            for (auto& [value, data] : outputs)
                m_on.makeConstant(value, std::move(data));
        }
    }

private:
    /// What only these nodes read goes with them, and is credited to them by the sizes of their results.
    void shareOutCredit() {
        std::unordered_set<ValueId> seen;
        for (const NodeId id : m_nodes) {
            for (const ValueId input : m_model.node(id).inputs) {
                if (!input || !seen.insert(input).second || !m_model.returnedBy(input).empty())
                    continue;
                const std::set users(std::from_range, m_model.uses(input) | std::views::transform(&Use::node));
                if (!std::ranges::all_of(users, [this](NodeId user) { return m_computable[user]; }))
                    continue;
                const NodeId producer = m_model.producer(input);
                const std::uint64_t bytes = m_computable[producer]
                                                ? m_credit[producer] / m_model.node(producer).outputs.size()
                                                : storedBytes(input);
                const auto claimOf = [this](NodeId user) {
                    return static_cast<double>(outputBytes(m_model.node(user))) + 1;
                };
                const double claims = std::ranges::fold_left(users | std::views::transform(claimOf), 0.0, std::plus());
                for (const NodeId user : users)
                    m_credit.edit(user) +=
                        static_cast<std::uint64_t>(static_cast<double>(bytes) * claimOf(user) / claims);
            }
        }
    }

    bool isAffordable(NodeId id, std::uint64_t bytes) const {
        const Node& node = m_model.node(id);
        const bool joinsIndices =
            node.is("Concat") && isIndexType(elementTypeOf(m_on.shapes().type(node.outputs.front())));
        return bytes <= m_credit[id] + (joinsIndices ? Simplifier::growthAllowedForIndices : Simplifier::growthAllowed);
    }

    bool isUnreadable(ValueId id) const {
        return storedTensor(m_model, id) && !dataProblem(m_model, *storedTensor(m_model, id)).empty();
    }

    std::uint64_t storedBytes(ValueId id) const {
        const onnx::TensorProto* tensor = storedTensor(m_model, id);
        return tensor ? byteCount(tensor->data_type(), dimsOf(*tensor)).value_or(0) : 0;
    }

    /// What is unknown counts as nothing, and is judged once it is computed.
    std::uint64_t outputBytes(const Node& node) const {
        std::uint64_t bytes = 0;
        for (const ValueId output : node.outputs)
            if (const std::optional<Dims> dims = numbersOf(m_on.dimsOf(output)))
                bytes += byteCount(elementTypeOf(m_on.shapes().type(output)), *dims).value_or(largestComputed + 1);
        return bytes;
    }

    std::vector<NodeId> withUpstream(std::vector<NodeId> nodes) const {
        std::unordered_set<NodeId> seen(nodes.begin(), nodes.end());
        for (std::size_t next = 0; next < nodes.size(); ++next)
            for (const ValueId input : m_model.node(nodes[next]).inputs)
                if (const NodeId producer = m_model.producer(input);
                    m_computable[producer] && seen.insert(producer).second)
                    nodes.push_back(producer);
        std::ranges::sort(nodes, {}, [this](NodeId id) { return m_model.node(id).order; });
        return nodes;
    }

    const onnx::TensorProto* externalSource(const Node& node) const {
        for (const ValueId input : node.inputs) {
            const onnx::TensorProto* tensor = input ? storedTensor(m_model, input) : nullptr;
            if (tensor && m_model.blobOf(*tensor) && m_model.blobOf(*tensor)->location)
                return tensor;
            if (const onnx::TensorProto* upstream = m_externalSources[m_model.producer(input)])
                return upstream;
        }
        return nullptr;
    }

    void compute(std::span<const NodeId> batch) {
        if (batch.empty())
            return;
        std::vector<ValueId> fetch;
        for (const NodeId id : batch)
            fetch.append_range(m_model.node(id).outputs);
        std::erase(fetch, ValueId{});
        if (!m_copier)
            m_copier.emplace(m_model, m_on.shapes(), m_on.runtime().scratch());
        RuntimeRequest request = m_copier->request(withUpstream({batch.begin(), batch.end()}), {}, fetch);
        request.model.prepacks = false;
        std::vector<Datum> values;
        try {
            values = m_on.runtime().runOnce(request, m_on.work.progress);
        } catch (const RuntimeFailure&) {
            if (batch.size() == 1) {
                m_on.unfoldable.insert(batch.front());
                return;
            }
            compute(batch.first(batch.size() / 2));
            compute(batch.subspan(batch.size() / 2));
            return;
        }
        m_copier->requireWeightsUnchanged();
        auto next = values.begin();
        for (const NodeId id : batch) {
            std::vector<ValueId> outputs = m_model.node(id).outputs;
            std::erase(outputs, ValueId{});
            const std::span own(next, outputs.size());
            next += std::ssize(outputs);
            keep(id, outputs, own);
        }
    }

    void keep(NodeId id, std::span<const ValueId> outputs, std::span<const Datum> values) {
        std::uint64_t bytes = 0;
        for (const Datum& value : values)
            bytes += value.kind == Datum::Kind::Tensor ? value.tensor.bytes.view().size() + value.tensor.strings.size()
                                                       : largestComputed;
        if (!isAffordable(id, bytes))
            return;
        auto& results = m_results.emplace_back(id, Outputs()).second;
        for (const auto& [output, value] : std::views::zip(outputs, values))
            if (m_model.isUsed(output))
                results.emplace_back(output, storeTensor(m_on.transaction, value.tensor,
                                                         m_credit[id] > 0 ? m_externalSources[id] : nullptr));
    }

    using Outputs = std::vector<std::pair<ValueId, onnx::TensorProto>>;

    Simplifier& m_on;
    const Model& m_model;
    std::optional<RunCopier>& m_copier;
    std::vector<NodeId> m_nodes;
    /// For each node, a weight of a data file among what it is computed from. Its result should go there too.
    Table<NodeId, const onnx::TensorProto*> m_externalSources;
    Table<NodeId, bool> m_computable;
    /// The bytes of the weights that go if the node does.
    Table<NodeId, std::uint64_t> m_credit;

    std::vector<std::pair<NodeId, Outputs>> m_results;
};

} // namespace

void foldConstants(Simplifier& on) {
    hoistConstants(on);
    std::optional<RunCopier> copier;
    std::map<GraphId, Folder> folders;
    on.forEachNode([&](NodeId id, const Node& node) {
        // A run copy has the model's opset.
        if (opsetOf(on.model, node.graph, "") == opsetOf(on.model, on.model.main(), ""))
            folders.try_emplace(node.graph, on, copier).first->second.consider(id, node);
    });
    for (auto& [graph, folder] : folders)
        folder.fold();
}

} // namespace graft
