#include "core/compare/matching.h"

#include "core/compare/node_keys.h"
#include "core/infer/symbols.h"
#include "core/model/naming.h"
#include "core/model/topology.h"

#include <deque>

namespace graft {

namespace {

void matchGraphs(const Model& a, const Model& b, GraphId inA, GraphId inB, Matching& matching,
                 const Progress& progress);

/// The node that makes the value, behind those that only change its type.
NodeId makerOf(const Model& model, ValueId id) {
    NodeId maker = model.producer(id);
    // Bounded, since a broken model may have a cycle of them.
    for (int left = 8; left > 0 && maker && onlyRetypes(model.node(maker)); --left)
        maker = model.producer(model.node(maker).input(0));
    return maker;
}

class GraphMatcher {
public:
    GraphMatcher(const Model& a, const Model& b, GraphId inA, GraphId inB, Matching& matching, const Progress& progress)
        : m_a(a), m_b(b), m_inA(inA), m_inB(inB), m_matching(matching), m_progress(progress) {}

    void match() {
        matchInputs();
        m_keyedA = keyedGraph(m_a, m_inA, [](ValueId id) { return hashOf(id.index); }, m_progress);
        m_keyedB =
            keyedGraph(m_b, m_inB, [this](ValueId id) { return hashOf(m_matching.values.inA[id].index); }, m_progress);

        const Key whole = [](const Model&, NodeId, const NodeKeys& keys) {
            return hashOf(keys.exact.upstream, keys.exact.downstream);
        };
        const Key upstream = [](const Model&, NodeId, const NodeKeys& keys) { return keys.exact.upstream; };
        const Key shape = [](const Model&, NodeId, const NodeKeys& keys) {
            return hashOf(keys.loose.upstream, keys.loose.downstream);
        };
        pairUnique(whole);
        pairUnique(upstream);
        pairUnique([](const Model&, NodeId, const NodeKeys& keys) { return keys.exact.downstream; });
        pairUnique(
            [](const Model&, NodeId, const NodeKeys& keys) { return keys.hasWeights ? keys.exact.own : Hash(); });
        pairUnique(shape);
        spread();
        const Key byOutput = [](const Model& model, NodeId id, const NodeKeys& keys) {
            const Node& node = model.node(id);
            return node.outputs.empty() || !node.outputs.front()
                       ? Hash()
                       : hashOf(keys.loose.own, model.value(node.outputs.front()).name);
        };
        const Key byName = [](const Model& model, NodeId id, const NodeKeys& keys) {
            return model.node(id).name().empty() ? Hash() : hashOf(keys.loose.own, model.node(id).name());
        };
        pairInOrder(whole);
        for (const Key& key : {Key([](const Model&, NodeId, const NodeKeys& keys) { return keys.loose.upstream; }),
                               Key([](const Model&, NodeId, const NodeKeys& keys) { return keys.loose.downstream; }),
                               byOutput, byName}) {
            pairUnique(key);
            spread();
        }
        pairInOrder(upstream);
        pairInOrder(shape);
        pairReplaced();
        for (const NodeId id : m_keyedA.nodes)
            if (const NodeId partner = m_matching.nodes.inB[id])
                matchInside(id, partner);
    }

private:
    /// The empty hash keeps a node out.
    using Key = std::function<Hash(const Model&, NodeId, const NodeKeys&)>;
    using Groups = std::unordered_map<Hash, std::deque<NodeId>>;

    void matchInputs() {
        const bool isMain = m_inA == m_a.main();
        const auto inputsOf = [isMain](const Model& model, GraphId graph) {
            return isMain ? requiredInputs(model)
                          : model.graph(graph).inputs | std::views::transform(&Port::value) |
                                std::ranges::to<std::vector>();
        };
        std::vector<ValueId> first = inputsOf(m_a, m_inA);
        std::vector<ValueId> second = inputsOf(m_b, m_inB);
        Pairs<ValueId>& values = m_matching.values;
        if (isMain) {
            for (const ValueId id : first) {
                const ValueId named = findVisible(m_b, m_inB, m_a.value(id).name);
                if (values.areFree(id, named) && m_b.isInput(named) && !m_b.value(named).isWeight())
                    values.add(id, named);
            }
        }
        std::erase_if(first, [&values](ValueId id) { return static_cast<bool>(values.inB[id]); });
        // An input that bears the name of an inner value was cut there.
        std::erase_if(second, [&](ValueId id) {
            return values.inA[id] || (isMain && findVisible(m_a, m_inA, m_b.value(id).name));
        });
        for (const auto& [one, other] : std::views::zip(first, second))
            if (values.areFree(one, other))
                values.add(one, other);
    }

    bool areFree(NodeId one, NodeId other) const {
        return m_matching.nodes.areFree(one, other) && m_keyedA.keys[one].loose.own != Hash() &&
               m_keyedB.keys[other].loose.own != Hash();
    }

    void pair(NodeId one, NodeId other) {
        m_matching.nodes.add(one, other);
        m_matching.isAlike.edit(one) = m_keyedA.keys[one].exact.own == m_keyedB.keys[other].exact.own;
        for (const auto& [first, second] : std::views::zip(m_a.node(one).outputs, m_b.node(other).outputs))
            if (m_matching.values.areFree(first, second))
                m_matching.values.add(first, second);
        m_fresh.push_back(one);
    }

    Groups groupsOf(bool ofA, std::span<const NodeId> nodes, const Key& key) const {
        Groups groups;
        for (const NodeId id : nodes)
            if (const NodeKeys& keys = (ofA ? m_keyedA : m_keyedB).keys[id];
                keys.loose.own != Hash() && !(ofA ? m_matching.nodes.inB : m_matching.nodes.inA)[id])
                groups[key(ofA ? m_a : m_b, id, keys)].push_back(id);
        groups.erase(Hash());
        return groups;
    }

    void pairUnique(const Key& key) { pairUnique(key, m_keyedA.nodes, m_keyedB.nodes); }

    void pairUnique(const Key& key, std::span<const NodeId> first, std::span<const NodeId> second) {
        m_progress.check();
        const Groups others = groupsOf(false, second, key);
        if (others.empty())
            return;
        const Groups own = groupsOf(true, first, key);
        if (own.empty())
            return;
        for (const NodeId id : first) {
            const Hash hash = key(m_a, id, m_keyedA.keys[id]);
            const auto found = others.find(hash);
            if (found != others.end() && found->second.size() == 1 && areFree(id, found->second.front()) &&
                own.at(hash).size() == 1)
                pair(id, found->second.front());
        }
    }

    /// For twins. From the end, and with each choice followed through before the next, so that twin chains are not
    /// mixed.
    void pairInOrder(const Key& key) {
        Groups others = groupsOf(false, m_keyedB.nodes, key);
        for (const NodeId id : m_keyedA.nodes | std::views::reverse) {
            const auto found = others.find(key(m_a, id, m_keyedA.keys[id]));
            if (found == others.end() || m_matching.nodes.inB[id])
                continue;
            std::deque<NodeId>& twins = found->second;
            while (!twins.empty() && m_matching.nodes.inA[twins.back()])
                twins.pop_back();
            if (!twins.empty()) {
                pair(id, twins.back());
                spread();
            }
        }
    }

    /// Pairs the neighbours of pairs.
    void spread() {
        const auto tryPair = [this](NodeId one, NodeId other) {
            if (areFree(one, other) && m_keyedA.keys[one].loose.own == m_keyedB.keys[other].loose.own)
                pair(one, other);
        };
        for (; !m_fresh.empty(); m_fresh.pop_front()) {
            const Node& one = m_a.node(m_fresh.front());
            const Node& other = m_b.node(m_matching.nodes.inB[m_fresh.front()]);
            for (const auto& [first, second] : std::views::zip(one.inputs, other.inputs)) {
                tryPair(m_a.producer(first), m_b.producer(second));
                tryPair(makerOf(m_a, first), makerOf(m_b, second));
            }
            for (const auto& [first, second] : std::views::zip(one.outputs, other.outputs)) {
                if (!first || !second)
                    continue;
                const std::vector<NodeId> users = usersInGraph(m_a, first);
                const std::vector<NodeId> others = usersInGraph(m_b, second);
                pairUnique([](const Model&, NodeId, const NodeKeys& keys) { return keys.exact.own; }, users, others);
                pairUnique([](const Model&, NodeId, const NodeKeys& keys) { return keys.loose.own; }, users, others);
            }
        }
    }

    /// Another op in the very same place.
    void pairReplaced() {
        const auto tryPair = [this](ValueId first, ValueId second) {
            const NodeId one = m_a.producer(first);
            const NodeId other = m_b.producer(second);
            if (areFree(one, other) && m_b.node(other).input(0) &&
                m_matching.values.inB[m_a.node(one).input(0)] == m_b.node(other).input(0))
                pair(one, other);
        };
        for (const NodeId id : m_keyedA.nodes)
            if (const NodeId partner = m_matching.nodes.inB[id])
                for (const auto& [first, second] : std::views::zip(m_a.node(id).inputs, m_b.node(partner).inputs))
                    tryPair(first, second);
        for (const auto& [first, second] : std::views::zip(outputsOf(m_a, m_inA), outputsOf(m_b, m_inB)))
            tryPair(first, second);
    }

    void matchInside(NodeId one, NodeId other) {
        for (const GraphId first : m_a.node(one).bodies)
            for (const GraphId second : m_b.node(other).bodies)
                if (m_a.graph(first).attribute == m_b.graph(second).attribute)
                    matchGraphs(m_a, m_b, first, second, m_matching, m_progress);
        const GraphId first = calledFunction(m_a, m_a.node(one));
        const GraphId second = calledFunction(m_b, m_b.node(other));
        if (m_matching.graphs.areFree(first, second))
            m_matching.graphs.add(first, second);
    }

    const Model& m_a;
    const Model& m_b;
    GraphId m_inA;
    GraphId m_inB;
    Matching& m_matching;
    const Progress& m_progress;
    KeyedGraph m_keyedA;
    KeyedGraph m_keyedB;
    /// Nodes of A whose neighbours have not been looked at since they were paired.
    std::deque<NodeId> m_fresh;
};

void matchGraphs(const Model& a, const Model& b, GraphId inA, GraphId inB, Matching& matching,
                 const Progress& progress) {
    matching.graphs.add(inA, inB);
    GraphMatcher(a, b, inA, inB, matching, progress).match();
}

} // namespace

Matching matchModels(const Model& a, const Model& b, const Progress& progress) {
    Matching matching;
    std::map<std::string, GraphId> functions;
    for (const GraphId id : b.root().functions)
        functions[graphPath(b, id)] = id;
    for (const GraphId id : a.root().functions)
        if (const GraphId named = functions[graphPath(a, id)]; matching.graphs.areFree(id, named))
            matching.graphs.add(id, named);
    matchGraphs(a, b, a.main(), b.main(), matching, progress);

    // A renamed function is found through its calls, which may lie in other functions.
    std::vector<GraphId> waiting = a.root().functions.toVector();
    for (std::size_t done = 1; done > 0;) {
        done = std::erase_if(waiting, [&](GraphId id) {
            const GraphId partner = matching.graphs.inB[id];
            if (partner)
                matchGraphs(a, b, id, partner, matching, progress);
            return static_cast<bool>(partner);
        });
    }
    return matching;
}

} // namespace graft
