#include "core/profile/kernel_origins.h"

#include "core/model/topology.h"
#include "core/profile/kernel_names.h"
#include "core/runtime/engine_ops.h"

namespace graft {

namespace {

/// Of what the runtime has moved out of an If whose condition it knows. Else empty.
std::string_view branchBehindName(std::string_view name) {
    if (name.starts_with("_if_then_branch_"))
        return "then_branch";
    return name.starts_with("_if_else_branch_") ? "else_branch" : "";
}

/// A node may also have vanished as the duplicate of another, and a product must not then take a light kernel's time.
bool mayHold(const Node& kernel, const Node& node) {
    const auto multiplies = [](const std::string& op) {
        return std::ranges::any_of(std::array{"Conv", "MatMul", "Gemm", "Attention"},
                                   [&op](const char* word) { return op.contains(word); });
    };
    return node.bodies.empty() && (!multiplies(node.opType()) || multiplies(kernel.opType()));
}

bool isInserted(const Node& kernel) {
    const std::string& name = kernel.name();
    return kernel.opType().starts_with("Reorder") || kernel.opType().starts_with("Memcpy") ||
           (kernel.is("Cast") && name.starts_with(castPrefix)) ||
           (kernel.is("Transpose") && (name.ends_with("/in") || name.ends_with("/out")));
}

/// Names are the first evidence. Then each kernel takes the nameless nodes between the values that it makes and the
/// values that still exist before it.
class Tracer {
public:
    Tracer(const Model& source, const Model& optimised) : m_source(source), m_optimised(optimised) {
        markFolded(source.main());
        for (const GraphId graph : optimised.graphs())
            for (const NodeId kernel : optimised.nodes(graph))
                takeNamed(kernel);
    }

    Table<NodeId, KernelOrigin> trace() {
        traceGraph(m_optimised.main(), m_source.main());
        return std::move(m_origins);
    }

private:
    /// What depends on weights and sizes alone was computed while the model loaded, unless a kernel names it.
    void markFolded(GraphId graph) {
        for (const NodeId id : topologicalOrder(m_source, graph).nodes) {
            const Node& node = m_source.node(id);
            m_isFolded.edit(id) =
                node.is("Shape") || std::ranges::all_of(dependencies(m_source, id), [this](ValueId input) {
                    return m_source.value(input).isWeight() || m_isFolded[m_source.producer(input)];
                });
            for (const GraphId body : node.bodies)
                markFolded(body);
        }
    }

    void claim(NodeId kernel, NodeId id) {
        m_isClaimed.edit(id) = true;
        if (!std::ranges::contains(m_origins[kernel].nodes, id))
            m_origins.edit(kernel).nodes.push_back(id);
    }

    void takeNamed(NodeId kernel) {
        m_origins.edit(kernel).isInserted = isInserted(m_optimised.node(kernel));
        for (const NodeId id : nodesNamedIn(m_optimised.node(kernel).name()))
            if (m_source.has(id))
                claim(kernel, id);
    }

    /// The runtime moves the nodes of a known branch out of it, so the value may lie anywhere.
    ValueId sourceValue(std::string_view name, GraphId scope) const {
        if (name.starts_with(castPrefix))
            name.remove_prefix(castPrefix.size());
        std::string_view branch;
        while (!branchBehindName(name).empty()) {
            branch = branchBehindName(name);
            name.remove_prefix(std::string_view("_if_").size() + branch.size() + 1);
        }
        const ValueId visible = branch.empty() ? findVisible(m_source, scope, name) : ValueId{};
        std::vector<ValueId> named = visible ? std::vector{visible} : m_source.valuesNamed(name);
        std::erase_if(named, [&](ValueId id) {
            return !branch.empty() && m_source.graph(m_source.value(id).graph).attribute != branch;
        });
        return named.size() == 1 ? named.front() : ValueId{};
    }

    /// Where an If is gone, its output is made by a node of the branch that the kernel is named after.
    NodeId makerOf(ValueId value, const Node& kernel) const {
        NodeId producer = value ? m_source.producer(value) : NodeId{};
        while (producer && m_source.node(producer).is("If") && kernel.bodies.empty()) {
            const Node& choice = m_source.node(producer);
            const auto body = std::ranges::find_if(
                choice.bodies, [&](GraphId id) { return kernel.name().contains(m_source.graph(id).attribute); });
            const auto slot = std::ranges::find(choice.outputs, value) - choice.outputs.begin();
            if (body == choice.bodies.end() || slot >= std::ssize(m_source.graph(*body).outputs))
                break;
            value = m_source.graph(*body).outputs[slot].value;
            if (!m_source.producer(value))
                break;
            producer = m_source.producer(value);
        }
        return producer;
    }

    bool stillExists(const std::string& value) const {
        const auto isMade = [this](const std::string& name) {
            return std::ranges::any_of(m_optimised.valuesNamed(name),
                                       [this](ValueId id) { return m_optimised.isDefined(id); });
        };
        return std::ranges::any_of(
            std::array<std::string_view, 4>{"", castPrefix, "_if_then_branch_", "_if_else_branch_"},
            [&](std::string_view prefix) { return isMade(std::string(prefix) + value); });
    }

    void takeUpstream(NodeId kernel, std::vector<NodeId> pending) {
        while (!pending.empty()) {
            const Node& node = m_source.node(pending.back());
            pending.pop_back();
            // A kernel of the node's own op has taken in nothing before it that computes.
            if (node.opType() == m_optimised.node(kernel).opType())
                continue;
            for (const ValueId input : node.inputs) {
                const NodeId producer = input ? m_source.producer(input) : NodeId{};
                if (producer && !m_isClaimed[producer] && !m_isFolded[producer] &&
                    m_source.node(producer).graph == node.graph &&
                    mayHold(m_optimised.node(kernel), m_source.node(producer)) &&
                    !stillExists(m_source.value(input).name)) {
                    claim(kernel, producer);
                    pending.push_back(producer);
                }
            }
        }
    }

    /// A blocked convolution takes in a sum and an activation after it has got its name.
    void takeDownstream(NodeId kernel, ValueId from) {
        const Node& node = m_optimised.node(kernel);
        const onnx::AttributeProto* activation = node.attribute("activation");
        std::vector<std::string> fusedOps;
        if (node.input(3))
            fusedOps.emplace_back("Add");
        if (activation)
            fusedOps.push_back(activation->s());
        for (const std::string& op : fusedOps) {
            const NodeId user = m_source.uses(from).size() == 1 ? m_source.uses(from).front().node : NodeId{};
            if (user && !m_isClaimed[user] &&
                (m_source.node(user).is(op) || (op == "Add" && m_source.node(user).is("Sum")))) {
                claim(kernel, user);
                from = m_source.node(user).outputs.front();
            }
        }
    }

    void traceKernel(NodeId kernel, GraphId scope) {
        const Node& node = m_optimised.node(kernel);
        const ValueId namesake = sourceValue(valueBehindName(node.name()), scope);
        std::vector<ValueId> made{namesake};
        for (const ValueId output : node.outputs)
            made.push_back(output ? sourceValue(m_optimised.value(output).name, scope) : ValueId{});
        for (const ValueId value : made)
            if (const NodeId producer = makerOf(value, node);
                producer && (!m_isClaimed[producer] || m_origins[kernel].nodes.empty()))
                claim(kernel, producer);
        if (!m_origins[kernel].isInserted && node.domain() != engineDomain)
            takeUpstream(kernel, m_origins[kernel].nodes);
        if (namesake)
            takeDownstream(kernel, namesake);
    }

    /// What is left serves the kernel after it; what turns a result back, the one before it.
    void tieToNeighbours(const std::vector<NodeId>& kernels) {
        const auto borrow = [this](NodeId kernel, NodeId neighbour) {
            if (neighbour && m_origins[kernel].nodes.empty())
                m_origins.edit(kernel) = {m_origins[neighbour].nodes, true};
        };
        for (const NodeId kernel : kernels)
            if (const Node& node = m_optimised.node(kernel); node.opType() == "ReorderOutput")
                borrow(kernel, m_optimised.producer(node.input(0)));
        for (const NodeId kernel : kernels | std::views::reverse)
            for (const ValueId output : m_optimised.node(kernel).outputs)
                for (const Use& use : m_optimised.uses(output))
                    borrow(kernel, use.node);
        for (const NodeId kernel : kernels)
            for (const ValueId input : m_optimised.node(kernel).inputs)
                borrow(kernel, m_optimised.producer(input));
    }

    void traceGraph(GraphId graph, GraphId scope) {
        const std::vector<NodeId> kernels = topologicalOrder(m_optimised, graph).nodes;
        for (const NodeId kernel : kernels)
            if (!m_origins[kernel].isInserted)
                traceKernel(kernel, scope);
        tieToNeighbours(kernels);
        for (const NodeId kernel : kernels) {
            for (const GraphId body : m_optimised.node(kernel).bodies) {
                GraphId inner = scope;
                for (const NodeId id : m_origins[kernel].nodes)
                    for (const GraphId own : m_source.node(id).bodies)
                        if (m_source.graph(own).attribute == m_optimised.graph(body).attribute)
                            inner = own;
                traceGraph(body, inner);
            }
        }
    }

    const Model& m_source;
    const Model& m_optimised;
    Table<NodeId, KernelOrigin> m_origins;
    Table<NodeId, bool> m_isClaimed;
    Table<NodeId, bool> m_isFolded;
};

} // namespace

Table<NodeId, KernelOrigin> kernelOrigins(const Model& source, const Model& optimised) {
    return Tracer(source, optimised).trace();
}

} // namespace graft
