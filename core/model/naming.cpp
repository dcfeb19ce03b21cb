#include "core/model/naming.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/topology.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

GraphId graphOf(const Model& model, NodeId id) {
    return model.node(id).graph;
}

GraphId graphOf(const Model& model, ValueId id) {
    return model.value(id).graph;
}

/// In one graph, or with none in all.
template <class Key>
std::vector<Key> allNamed(const Model& model, std::string_view name, GraphId graph) {
    if constexpr (std::is_same_v<Key, NodeId>)
        return graph ? model.nodesNamed(name, graph) : model.nodesNamed(name);
    else
        return graph ? model.valuesNamed(name, graph) : model.valuesNamed(name);
}

/// The one node or value that a name means, or none.
template <class Key>
Key choose(const Model& model, GraphId graph, std::string_view reference) {
    std::vector<Key> chosen = allNamed<Key>(model, reference, graph ? graph : model.main());
    if (chosen.empty() && !graph)
        chosen = allNamed<Key>(model, reference, {});
    if (chosen.size() <= 1)
        return chosen.empty() ? Key{} : chosen.front();
    const GraphId first = graphOf(model, chosen.front());
    const GraphId last = graphOf(model, chosen.back());
    if (first != last)
        fail("\"{}\" is ambiguous: it is in {} and in {}. Choose with --in.", reference, graphPath(model, first),
             graphPath(model, last));
    std::string other;
    if constexpr (std::is_same_v<Key, NodeId>)
        other = nodeReference(model, chosen.back());
    else
        other = valueReference(model, chosen.back());
    fail("\"{}\" is ambiguous: {} has that name {} times. The last can be called {}.", reference,
         graphPath(model, first), chosen.size(), other);
}

NodeId nodeAt(const Model& model, GraphId graph, std::string_view reference) {
    const std::span<const NodeId> nodes = model.nodes(graph ? graph : model.main());
    const auto position = reference.starts_with('%') ? parseNumber<std::size_t>(reference.substr(1)) : std::nullopt;
    return position && *position < nodes.size() ? nodes[*position] : NodeId{};
}

std::string place(const Model& model, GraphId graph) {
    return graph ? graphPath(model, graph) : "the model";
}

/// The bodies of the nodes of `graph` that a reference may mean. It never throws.
std::vector<GraphId> bodiesAt(const Model& model, GraphId graph, std::string_view reference) {
    std::vector<NodeId> nodes = model.nodesNamed(reference, graph, 1);
    if (reference.starts_with('@'))
        for (const ValueId value : model.valuesNamed(reference.substr(1), graph, 1))
            nodes.push_back(model.producer(value));
    nodes.push_back(nodeAt(model, graph, reference));
    std::vector<GraphId> bodies;
    for (const NodeId id : nodes)
        if (id)
            bodies.append_range(model.node(id).bodies);
    return bodies;
}

/// The body inside `graph` that has the path. The part of the path that leads to `graph` ends at `start`.
GraphId bodyAtPath(const Model& model, GraphId graph, std::string_view path, std::size_t start) {
    // The name of a node may hold slashes too.
    for (std::size_t end = path.find('/', start); end != std::string_view::npos; end = path.find('/', end + 1)) {
        for (const GraphId body : bodiesAt(model, graph, path.substr(start, end - start))) {
            const std::string own = graphPath(model, body);
            if (own == path)
                return body;
            if (!path.starts_with(own + "/"))
                continue;
            if (const GraphId inner = bodyAtPath(model, body, path, own.size() + 1))
                return inner;
        }
    }
    return {};
}

/// Follows a path without looking at other graphs. It does not find a function whose name holds a separator.
GraphId graphAtPath(const Model& model, std::string_view path) {
    if (path == "main")
        return model.main();
    if (const GraphId body = bodyAtPath(model, model.main(), path, 0))
        return body;
    const std::size_t domainEnd = path.find("::");
    if (domainEnd == std::string_view::npos)
        return {};
    const std::size_t functionEnd = std::min(path.find('/', domainEnd), path.size());
    const std::string_view nameAndOverload = path.substr(0, functionEnd).substr(domainEnd + 2);
    const std::size_t colon = nameAndOverload.find(':');
    const std::string_view overload = colon == std::string_view::npos ? "" : nameAndOverload.substr(colon + 1);
    const GraphId function = model.function(path.substr(0, domainEnd), nameAndOverload.substr(0, colon), overload);
    if (!function || functionEnd == path.size())
        return function;
    return bodyAtPath(model, function, path, functionEnd + 1);
}

} // namespace

std::string unusedName(const std::string& stem, const std::function<bool(const std::string&)>& isTaken) {
    const auto numbered = [&stem](std::size_t number) { return number == 0 ? stem : formatted("{}_{}", stem, number); };
    // By doubling and halving, since one edit may ask thousands of times for one stem.
    std::size_t taken = 0;
    std::size_t free = 0;
    while (isTaken(numbered(free)))
        taken = std::exchange(free, std::max<std::size_t>(2 * free, 1));
    while (free - taken > 1) {
        const std::size_t middle = (taken + free) / 2;
        if (isTaken(numbered(middle)))
            taken = middle;
        else
            free = middle;
    }
    return numbered(free);
}

std::string nodeReference(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    if (model.nodesNamed(node.name(), node.graph, 2).size() == 1)
        return node.name();
    for (const ValueId output : node.outputs) {
        if (!output)
            continue;
        const std::string& name = model.value(output).name;
        if (model.valuesNamed(name, node.graph, 2).size() == 1 && !model.hasNodeNamed("@" + name))
            return "@" + name;
    }
    return formatted("%{}", positionOf(model, id));
}

std::string valueReference(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    const NodeId producer = model.producer(id);
    if (!producer || model.valuesNamed(value.name, value.graph, 2).size() == 1)
        return value.name;
    const std::vector<ValueId>& outputs = model.node(producer).outputs;
    return formatted("%{}:{}", positionOf(model, producer), std::ranges::find(outputs, id) - outputs.begin());
}

std::string graphPath(const Model& model, GraphId id) {
    const Graph& graph = model.graph(id);
    if (graph.function) {
        const std::string& overload = graph.function->overload();
        return graph.function->domain() + "::" + graph.function->name() + (overload.empty() ? "" : ":" + overload);
    }
    if (!graph.owner)
        return "main";
    const Node& owner = model.node(graph.owner);
    std::string path = owner.graph == model.main() ? std::string() : graphPath(model, owner.graph) + "/";
    path += nodeReference(model, graph.owner) + "/" + graph.attribute;
    const auto earlier = std::ranges::count(owner.bodies.begin(), std::ranges::find(owner.bodies, id), graph.attribute,
                                            [&model](GraphId body) { return model.graph(body).attribute; });
    return earlier == 0 ? path : formatted("{}[{}]", path, earlier);
}

std::string describe(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    return formatted("{} \"{}\"", node.opType(), node.name().empty() ? nodeReference(model, id) : node.name());
}

NodeId findNode(const Model& model, GraphId graph, std::string_view reference) {
    if (const NodeId id = choose<NodeId>(model, graph, reference))
        return id;
    if (reference.starts_with('@')) {
        const ValueId value = findValue(model, graph, reference.substr(1));
        if (!model.producer(value))
            fail("No node makes \"{}\": it is an input, a weight or a dangling name.", reference.substr(1));
        return model.producer(value);
    }
    if (const NodeId id = nodeAt(model, graph, reference))
        return id;
    if (const auto values = model.valuesNamed(reference); !values.empty() && model.producer(values.front()))
        fail("There is no node \"{0}\" in {1}. For the node that makes the value of that name, write @{0}.", reference,
             place(model, graph));
    Suggestions nearest(reference);
    const std::vector<GraphId> searched = graph ? std::vector{graph} : model.graphs();
    for (const GraphId candidate : searched)
        for (const NodeId node : model.nodes(candidate))
            nearest.consider(model.node(node).name());
    fail("There is no node \"{}\" in {}.{}", reference, place(model, graph), nearest.sentence());
}

ValueId findValue(const Model& model, GraphId graph, std::string_view reference) {

    if (const ValueId id = choose<ValueId>(model, graph, reference))
        return id;
    for (GraphId outer = graph ? outerGraph(model, graph) : GraphId{}; outer; outer = outerGraph(model, outer))
        if (const ValueId id = choose<ValueId>(model, outer, reference))
            return id;
    if (const std::size_t colon = reference.find(':'); colon != std::string_view::npos) {
        const NodeId producer = nodeAt(model, graph, reference.substr(0, colon));
        const auto slot = parseNumber<std::size_t>(reference.substr(colon + 1));
        if (producer && slot && *slot < model.node(producer).outputs.size() && model.node(producer).outputs[*slot])
            return model.node(producer).outputs[*slot];
    }
    Suggestions nearest(reference);
    for (const ValueId value : model.values())
        if (!graph || isWithin(model, graph, model.value(value).graph))
            nearest.consider(model.value(value).name);
    fail("There is no value \"{}\" in {}.{}", reference, place(model, graph), nearest.sentence());
}

GraphId findGraph(const Model& model, std::string_view path) {
    if (const GraphId id = graphAtPath(model, path))
        return id;
    std::vector<GraphId> byName;
    Suggestions nearest(path);
    for (const GraphId id : model.graphs()) {
        const std::string candidate = graphPath(model, id);
        if (candidate == path)
            return id;
        nearest.consider(candidate);
        const Graph& graph = model.graph(id);
        if ((graph.function ? graph.function->name() : graph.proto->name()) == path)
            byName.push_back(id);
    }
    if (byName.empty())
        fail("There is no body or function \"{}\".{}", path, nearest.sentence());
    if (byName.size() > 1)
        fail("\"{}\" is ambiguous: it names {} and {}. Use one of those paths.", path, graphPath(model, byName[0]),
             graphPath(model, byName[1]));
    return byName.front();
}

std::string unusedNodeName(const Model& model, const std::string& stem) {
    return unusedName(stem, [&model](const std::string& name) { return model.hasNodeNamed(name); });
}

std::string unusedValueName(const Model& model, const std::string& stem) {
    return unusedName(stem, [&model](const std::string& name) { return model.hasValueNamed(name); });
}

} // namespace graft
