#include "core/rewrite/patterns.h"

#include "core/base/text.h"
#include "core/groups/grouping.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/surgery/constants.h"

#include <onnx/onnx_pb.h>

#include <deque>
#include <unordered_set>

namespace graft {
namespace {

constexpr std::size_t largestExample = 5000;

std::optional<Tensor> literalOf(const Model& model, ValueId id) {
    std::optional<Tensor> tensor = smallConstant(model, id, 16);
    return tensor && (tensor->count() <= 1 || tensor->type == dtype::int64) ? tensor : std::nullopt;
}

bool commutes(const Model& model, const Node& node) {
    static const auto ops = splitList("Add Mul And Or Xor Equal Max Min Sum", ' ');
    const Shared<OpDef> op = findOp(model, node);
    return node.inputs.size() == 2 && op &&
           (op->schema ? std::ranges::contains(ops, node.opType()) : op->isCommutative);
}

/// An attribute that is left out equals one that states the default.
bool sameAttributes(const Model& model, const Node& a, const Node& b) {
    const Shared<OpDef> op = findOp(model, a);
    const auto valueOf = [&op](const Node& node, const std::string& name) {
        const OpAttribute* known = op ? op->attribute(name) : nullptr;
        const onnx::AttributeProto* given = node.attribute(name);
        if (!given && known)
            given = known->defaultValue.get();
        onnx::AttributeProto value = given ? *given : onnx::AttributeProto();
        value.clear_doc_string();
        if (value.has_t())
            value.mutable_t()->clear_name();
        return value.SerializeAsString();
    };
    const auto agrees = [&](const onnx::AttributeProto& attribute) {
        return valueOf(a, attribute.name()) == valueOf(b, attribute.name());
    };
    return std::ranges::all_of(a.proto->attribute(), agrees) && std::ranges::all_of(b.proto->attribute(), agrees);
}

class Matcher {
public:
    Matcher(const Model& model, const Pattern& pattern) : m_model(model), m_example(pattern.example()) {
        for (const ValueId id : pattern.literals())
            m_literals[id] = literalOf(model, id).value_or(Tensor());
        plan();
    }

    void take(const Match& match) { m_taken.insert_range(match.nodes | std::views::values); }

    std::optional<Match> matchAt(NodeId last) {
        m_match = {};
        m_trail.clear();
        m_graph = m_model.node(last).graph;
        // Many commutative nodes that all fit would take exponential time.
        m_budget = 100 * m_steps.size() + 10'000;
        return tryNode(0, last) ? std::optional(m_match) : std::nullopt;
    }

private:
    /// A node of the example, and a value by which an earlier step leads to it.
    struct Step {
        NodeId node;
        ValueId via;
    };

    /// Towards producers first, where there is no choice.
    void plan() {
        std::unordered_set<NodeId> open(m_example.nodes.begin(), m_example.nodes.end());
        for (std::deque<Step> pending{{m_example.nodes.back()}}; !pending.empty();) {
            const Step step = pending.front();
            pending.pop_front();
            if (open.erase(step.node) == 0)
                continue;
            m_steps.push_back(step);
            const Node& node = m_model.node(step.node);
            for (const auto* values : {&node.inputs, &node.outputs}) {
                for (const ValueId value : *values) {
                    if (open.contains(m_model.producer(value)))
                        pending.push_front({m_model.producer(value), value});
                    if (m_literals.contains(value))
                        continue;
                    for (const Use& use : m_model.uses(value))
                        if (open.contains(use.node))
                            pending.push_back({use.node, value});
                }
            }
        }
        if (!open.empty())
            fail("The example must hang together, and {} is not joined to {}.",
                 describe(m_model, std::ranges::min(open)), describe(m_model, m_steps.front().node));
    }

    bool bind(ValueId example, ValueId value) {
        if (!example || !value)
            return !example && !value;
        // Equal literals need not be one value, so the first stands for all.
        const auto literal = m_literals.find(example);
        if (literal != m_literals.end()) {
            const std::optional<Tensor> own = literalOf(m_model, value);
            const Tensor& wanted = literal->second;
            if (!own || own->type != wanted.type || own->dims != wanted.dims ||
                own->bytes.view() != wanted.bytes.view() || own->strings != wanted.strings)
                return false;
        }
        const auto [entry, isNew] = m_match.values.try_emplace(example, value);
        if (isNew)
            m_trail.push_back(example);
        return entry->second == value || literal != m_literals.end();
    }

    bool tryNode(std::size_t step, NodeId id) {
        const Node& example = m_model.node(m_steps[step].node);
        const Node& node = m_model.node(id);
        if (node.opType() != example.opType() || node.domain() != example.domain() || node.graph != m_graph ||
            node.proto->overload() != example.proto->overload() || !node.bodies.empty() ||
            node.inputs.size() != example.inputs.size() || node.outputs.size() != example.outputs.size() ||
            m_taken.contains(id) || m_budget == 0 || !sameAttributes(m_model, example, node))
            return false;
        --m_budget;
        m_taken.insert(m_match.nodes[m_steps[step].node] = id);
        const std::size_t mark = m_trail.size();
        const auto binds = [this](ValueId a, ValueId b) { return bind(a, b); };
        bool found = false;
        for (int turn = 0; !found && turn < (commutes(m_model, node) ? 2 : 1); ++turn) {
            found = std::ranges::equal(example.outputs, node.outputs, binds) &&
                    std::ranges::equal(example.inputs,
                                       turn == 0 ? node.inputs : std::vector{node.inputs[1], node.inputs[0]}, binds) &&
                    tryStep(step + 1);
            for (; !found && m_trail.size() > mark; m_trail.pop_back())
                m_match.values.erase(m_trail.back());
        }
        m_taken.erase(id);
        return found;
    }

    bool tryStep(std::size_t step) {
        if (step == m_steps.size())
            return hasTheBorderOfTheExample();
        const ValueId value = m_match.values.at(m_steps[step].via);
        if (m_model.producer(m_steps[step].via) == m_steps[step].node)
            return m_model.producer(value) && tryNode(step, m_model.producer(value));
        return std::ranges::any_of(m_model.uses(value), [&](const Use& use) { return tryNode(step, use.node); });
    }

    /// By any path, since one that leaves a match and comes back would make a cycle of its replacement.
    bool comesFrom(ValueId value, const std::vector<NodeId>& nodes) const {
        const NodeId producer = m_model.producer(value);
        const NodeId first = std::ranges::min(nodes, {}, [this](NodeId id) { return m_model.node(id).order; });
        return producer && m_model.node(producer).graph == m_graph &&
               std::ranges::any_of(upstreamFrom(m_model, producer, first),
                                   [&nodes](NodeId id) { return std::ranges::contains(nodes, id); });
    }

    bool hasTheBorderOfTheExample() const {
        const std::vector nodes(std::from_range, m_match.nodes | std::views::values);
        const auto isOutput = [this](ValueId value) {
            return !m_model.isUsed(value) || std::ranges::contains(m_example.outputs, value, [this](ValueId example) {
                return m_match.values.at(example);
            });
        };
        return std::ranges::all_of(regionOf(m_model, nodes).outputs, isOutput) &&
               std::ranges::none_of(m_example.inputs,
                                    [&](ValueId input) { return comesFrom(m_match.values.at(input), nodes); });
    }

    const Model& m_model;
    const Region& m_example;
    std::unordered_map<ValueId, Tensor> m_literals;
    std::vector<Step> m_steps;
    std::unordered_set<NodeId> m_taken;
    GraphId m_graph;
    Match m_match;
    std::vector<ValueId> m_trail;
    std::size_t m_budget = 0;
};

/// Its op and those of its neighbours, which tell it from others of its op in a block.
std::string roleOf(const Model& model, NodeId id, int reach) {
    std::string role = model.node(id).opType();
    if (reach == 0)
        return role;
    for (const ValueId input : model.node(id).inputs)
        role += "<" + (model.producer(input) && !isFixed(model, input) ? roleOf(model, model.producer(input), 0) : "");
    return role;
}

/// By its place among the nodes of its kind, for the narrowest kind of which both blocks have as many.
NodeId counterpart(const Model& model, NodeId id, std::span<const NodeId> home, std::span<const NodeId> block) {
    const auto withoutDigits = [&model](NodeId node) {
        std::string name = model.node(node).name();
        std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
        return name + model.node(node).opType();
    };
    const std::array<std::function<std::string(NodeId)>, 3> kinds{
        withoutDigits, [&model](NodeId node) { return roleOf(model, node, 1); },
        [&model](NodeId node) { return roleOf(model, node, 0); }};
    for (const auto& kindOf : kinds) {
        const auto alike = std::views::filter([&, kind = kindOf(id)](NodeId node) { return kindOf(node) == kind; });
        const std::vector here(std::from_range, home | alike);
        const std::vector there(std::from_range, block | alike);
        if (here.size() == there.size())
            return there[std::ranges::find(here, id) - here.begin()];
    }
    return {};
}

} // namespace

Pattern::Pattern(const Model& model, std::vector<NodeId> example) : m_model(model) {
    std::erase_if(example, [&model](NodeId id) { return model.node(id).is("Constant"); });
    if (example.empty())
        fail("The nodes must be more than constants.");
    m_example = regionOf(model, std::move(example));
    m_literals.assign_range(m_example.inputs |
                            std::views::filter([&model](ValueId id) { return literalOf(model, id).has_value(); }));
    const std::unordered_set<ValueId> literals(m_literals.begin(), m_literals.end());
    std::erase_if(m_example.inputs, [&literals](ValueId id) { return literals.contains(id); });
}

Match Pattern::itself() const {
    Match match;
    for (const NodeId id : m_example.nodes) {
        match.nodes[id] = id;
        for (const auto& values : {dependencies(m_model, id), m_model.node(id).outputs})
            for (const ValueId value : values)
                match.values[value] = value;
    }
    return match;
}

std::vector<Match> Pattern::findAll(const Progress& progress) const {
    if (m_example.nodes.size() > largestExample)
        fail("An example may have at most {} nodes.", largestExample);
    std::vector<Match> matches{itself()};
    if (std::ranges::any_of(m_example.nodes, [this](NodeId id) { return !m_model.node(id).bodies.empty(); }))
        return matches;
    Matcher matcher(m_model, *this);
    matcher.take(matches.front());
    for (const GraphId graph : m_model.graphs()) {
        for (const NodeId id : m_model.nodes(graph)) {
            progress.check();
            if (std::optional<Match> match = matcher.matchAt(id))
                matcher.take(matches.emplace_back(std::move(*match)));
        }
    }
    return matches;
}

std::vector<std::vector<NodeId>> counterpartsInBlocks(const Model& model, std::span<const NodeId> nodes,
                                                      const Progress& progress) {
    const Grouping grouping(model, model.node(nodes.front()).graph, {}, {}, progress);
    GroupId around = grouping.groupOf(nodes.front());
    for (const NodeId id : nodes)
        around = grouping.common(around, grouping.groupOf(id));
    // Of runs within runs, that with the most blocks.
    GroupId block;
    const auto repeatsOf = [&grouping](GroupId id) {
        return id ? grouping.group(grouping.group(id).parent).repeats : 0;
    };
    for (GroupId id = around; id; id = grouping.group(id).parent)
        if (repeatsOf(id) > 0 && repeatsOf(id) >= repeatsOf(block))
            block = id;
    if (!block)
        fail("{} lies in no repeated block. --like takes an example to search for instead.",
             describe(model, nodes.front()));
    const std::vector<NodeId> home = grouping.nodesIn(block);
    std::vector<std::vector<NodeId>> blocks;
    for (const Member& member : grouping.group(grouping.group(block).parent).members) {
        if (!member.group)
            continue;
        std::vector<NodeId>& found = blocks.emplace_back();
        for (const std::vector<NodeId> inside = grouping.nodesIn(member.group); const NodeId id : nodes)
            found.push_back(counterpart(model, id, home, inside));
        if (std::ranges::contains(found, NodeId{}))
            found.clear();
    }
    return blocks;
}

} // namespace graft
