#include "core/model/topology.h"

#include "core/base/error.h"
#include "core/model/naming.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace graft {
namespace {

/// The producers of what `node` depends on, as far as they lie in its own graph.
std::vector<NodeId> feeders(const Model& model, NodeId node) {
    std::vector<NodeId> nodes;
    for (const ValueId value : dependencies(model, node))
        if (model.producer(value) && model.value(value).graph == model.node(node).graph)
            nodes.push_back(model.producer(value));
    return nodes;
}

/// Tarjan's algorithm with its own stack. It emits a component after all that it depends on.
class ComponentSorter {
public:
    explicit ComponentSorter(const Model& model) : m_model(model) {}

    TopologicalOrder sort(GraphId graph) {
        for (const NodeId node : m_model.nodes(graph))
            if (m_marks[node].index == 0)
                visit(node);
        return std::move(m_result);
    }

private:
    struct Mark {
        std::uint32_t index = 0;
        std::uint32_t lowest = 0;
        bool open = false;
    };
    struct Visit {
        NodeId node;
        std::vector<NodeId> feeders;
        std::size_t next = 0;
    };

    void enter(NodeId node) {
        ++m_count;
        m_marks.edit(node) = {m_count, m_count, true};
        m_open.push_back(node);
        m_path.push_back({node, feeders(m_model, node)});
    }

    void lower(NodeId node, std::uint32_t to) { m_marks.edit(node).lowest = std::min(m_marks[node].lowest, to); }

    void visit(NodeId start) {
        enter(start);
        while (!m_path.empty()) {
            Visit& top = m_path.back();
            const NodeId node = top.node;
            if (top.next < top.feeders.size()) {
                const NodeId feeder = top.feeders[top.next++];
                if (m_marks[feeder].index == 0)
                    enter(feeder);
                else if (m_marks[feeder].open)
                    lower(node, m_marks[feeder].index);
                continue;
            }
            if (m_marks[node].lowest == m_marks[node].index)
                emitComponent(node, std::ranges::contains(top.feeders, node));
            m_path.pop_back();
            if (!m_path.empty())
                lower(m_path.back().node, m_marks[node].lowest);
        }
    }

    void emitComponent(NodeId first, bool feedsItself) {
        const bool cyclic = feedsItself || m_open.back() != first;
        for (NodeId node; node != first;) {
            node = m_open.back();
            m_open.pop_back();
            m_marks.edit(node).open = false;
            m_result.nodes.push_back(node);
            if (cyclic)
                m_result.cyclic.push_back(node);
        }
    }

    const Model& m_model;
    Table<NodeId, Mark> m_marks;
    std::vector<Visit> m_path;
    std::vector<NodeId> m_open;
    std::uint32_t m_count = 0;
    TopologicalOrder m_result;
};

} // namespace

GraphId outerGraph(const Model& model, GraphId graph) {
    const NodeId owner = model.graph(graph).owner;
    return model.has(owner) ? model.node(owner).graph : GraphId{};
}

GraphId outermostGraph(const Model& model, GraphId graph) {
    while (const GraphId outer = outerGraph(model, graph))
        graph = outer;
    return graph;
}

int nestingDepth(const Model& model, GraphId graph) {
    int depth = 0;
    while ((graph = outerGraph(model, graph)))
        ++depth;
    return depth;
}

bool isWithin(const Model& model, GraphId inner, GraphId outer) {
    while (inner && inner != outer)
        inner = outerGraph(model, inner);
    return inner == outer;
}

NodeId ancestorIn(const Model& model, NodeId node, GraphId graph) {
    while (node && model.node(node).graph != graph)
        node = model.graph(model.node(node).graph).owner;
    return node;
}

ValueId findVisible(const Model& model, GraphId graph, std::string_view name) {
    for (; graph; graph = outerGraph(model, graph))
        if (const std::vector<ValueId> named = model.valuesNamed(name, graph, 1); !named.empty())
            return named.front();
    return {};
}

std::vector<ValueId> valuesInReach(const Model& model, GraphId graph, std::string_view name) {
    // Either all values of the name are looked at, or all nodes of the graph, whichever are fewer.
    const std::size_t most = model.nodes(graph).size() + 1;
    std::vector<ValueId> named = model.valuesNamed(name, most);
    if (named.size() < most) {
        std::erase_if(named, [&](ValueId id) {
            const GraphId home = model.value(id).graph;
            return !isWithin(model, home, graph) && !isWithin(model, graph, home);
        });
        return named;
    }
    named.clear();
    for (GraphId outer = outerGraph(model, graph); outer; outer = outerGraph(model, outer))
        named.append_range(model.valuesNamed(name, outer));
    for (const GraphId inner : graphsWithin(model, graph))
        named.append_range(model.valuesNamed(name, inner));
    std::ranges::sort(named);
    return named;
}

std::vector<GraphId> graphsWithin(const Model& model, GraphId graph) {
    std::vector<GraphId> graphs{graph};
    for (std::size_t next = 0; next < graphs.size(); ++next)
        for (const NodeId id : model.nodes(graphs[next]))
            graphs.append_range(model.node(id).bodies);
    std::ranges::sort(graphs);
    return graphs;
}

void requireInScope(const Model& model, ValueId value, GraphId graph) {
    const Value& record = model.value(value);
    if (!isWithin(model, graph, record.graph))
        fail("\"{}\" belongs to {} and cannot be seen from {}.", record.name, graphPath(model, record.graph),
             graphPath(model, graph));
    const ValueId meant = findVisible(model, graph, record.name);
    if (!meant || model.value(meant).graph != record.graph)
        fail("In {}, the name \"{}\" means another value. Rename one of them first.", graphPath(model, graph),
             record.name);
}

std::vector<ValueId> captures(const Model& model, GraphId body) {
    std::vector<ValueId> captured;
    std::unordered_set<ValueId> seen;
    const auto note = [&](ValueId value) {
        if (model.value(value).graph != body && seen.insert(value).second)
            captured.push_back(value);
    };
    for (const NodeId node : model.nodes(body))
        std::ranges::for_each(dependencies(model, node), note);
    for (const Port& output : model.graph(body).outputs)
        note(output.value);
    return captured;
}

std::vector<ValueId> dependencies(const Model& model, NodeId node) {
    std::vector<ValueId> values = model.node(node).inputs;
    std::erase(values, ValueId{});
    for (const GraphId body : model.node(node).bodies)
        values.append_range(captures(model, body));
    return values;
}

std::vector<NodeId> usersInGraph(const Model& model, ValueId value) {
    const GraphId graph = model.value(value).graph;
    std::vector<NodeId> users;
    for (const Use& use : model.uses(value))
        users.push_back(ancestorIn(model, use.node, graph));
    for (const GraphId returning : model.returnedBy(value))
        if (returning != graph)
            users.push_back(ancestorIn(model, model.graph(returning).owner, graph));
    std::ranges::sort(users);
    users.erase(std::ranges::unique(users).begin(), users.end());
    return users;
}

std::size_t positionOf(const Model& model, NodeId node) {
    const std::span<const NodeId> nodes = model.nodes(model.node(node).graph);
    const auto key = [&model](NodeId id) { return std::pair(model.node(id).order, id); };
    return static_cast<std::size_t>(std::ranges::lower_bound(nodes, key(node), {}, key) - nodes.begin());
}

bool isSorted(const Model& model, GraphId graph) {
    for (const NodeId node : model.nodes(graph))
        for (const NodeId feeder : feeders(model, node))
            if (model.node(feeder).order >= model.node(node).order)
                return false;
    return true;
}

std::vector<NodeId> upstreamFrom(const Model& model, NodeId start, NodeId limit) {
    const auto isLate = [&](NodeId id) { return model.node(id).order >= model.node(limit).order; };
    // In a sorted graph nothing before the limit leads back to it, so the search can stop there.
    const bool sorted = model.graph(model.node(limit).graph).sorted;
    if (sorted && !isLate(start))
        return {};
    std::vector<NodeId> found;
    std::vector<NodeId> pending{start};
    std::unordered_set<NodeId> seen{start};
    while (!pending.empty()) {
        const NodeId node = pending.back();
        pending.pop_back();
        if (isLate(node))
            found.push_back(node);
        else if (sorted)
            continue;
        for (const NodeId feeder : feeders(model, node))
            if (seen.insert(feeder).second)
                pending.push_back(feeder);
    }
    std::ranges::sort(found, {}, [&model](NodeId id) { return model.node(id).order; });
    return found;
}

bool wouldMakeCycle(const Model& model, ValueId value, NodeId user) {
    const NodeId producer = model.producer(value);
    const NodeId anchor = producer ? ancestorIn(model, user, model.node(producer).graph) : NodeId{};
    return anchor && std::ranges::contains(upstreamFrom(model, producer, anchor), anchor);
}

TopologicalOrder topologicalOrder(const Model& model, GraphId graph) {
    if (model.graph(graph).sorted)
        return {.nodes = {model.nodes(graph).begin(), model.nodes(graph).end()}};
    return ComponentSorter(model).sort(graph);
}

GraphId calledFunction(const Model& model, const Node& node) {
    return model.function(node.domain(), node.opType(), node.proto->overload());
}

bool callsLocalFunction(const Model& model, NodeId id) {
    return static_cast<bool>(calledFunction(model, model.node(id)));
}

int opsetOf(const Model& model, GraphId graph, std::string_view domain) {
    const Shared<onnx::FunctionProto>& function = model.graph(outermostGraph(model, graph)).function;
    const auto& imports = function ? function->opset_import() : model.root().proto->opset_import();
    for (const onnx::OperatorSetIdProto& opset : imports)
        if (canonicalDomain(opset.domain()) == canonicalDomain(domain))
            return static_cast<int>(std::clamp<std::int64_t>(opset.version(), 0, INT32_MAX));
    // Before IR 3 a model imported nothing and meant the first opset.
    return canonicalDomain(domain).empty() && model.root().proto->ir_version() < 3 ? 1 : 0;
}

std::vector<ValueId> outputsOf(const Model& model, GraphId graph) {
    return model.graph(graph).outputs | std::views::transform(&Port::value) | std::ranges::to<std::vector>();
}

std::vector<GraphId> innerGraphs(const Model& model, const Node& node) {
    const GraphId function = node.bodies.empty() ? calledFunction(model, node) : GraphId{};
    return function ? std::vector{function} : node.bodies;
}

} // namespace graft
