#include "core/compare/counterparts.h"

#include "core/infer/fact.h"
#include "core/infer/shapes.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/surgery/qdq_pairs.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"

namespace graft {

namespace {

/// What the pair after the value gives, if all its users are such pairs.
ValueId afterQdqPair(const Model& model, ValueId id) {
    const auto startsPair = [&model](const Use& use) { return use.slot == 0 && startsQdqPair(model, use.node); };
    if (model.uses(id).empty() || !std::ranges::all_of(model.uses(id), startsPair))
        return {};
    for (const Use& use : model.uses(model.node(model.uses(id).front().node).outputs.front()))
        if (const Node& node = model.node(use.node); node.opType() == "DequantizeLinear" && !node.outputs.empty())
            return node.outputs.front();
    return {};
}

class Finder {
public:
    Finder(const Model& a, const Model& b, const Matching& matching)
        : m_a(a), m_b(b), m_shapes(a), m_matching(matching) {
        for (const GraphId graph : a.graphs()) {
            if (!matching.graphs.inB[graph])
                continue;
            for (const Port& port : a.graph(graph).inputs)
                if (const ValueId partner = matching.values.inB[port.value])
                    m_found.edit(port.value) = {partner, true};
            for (const NodeId id : a.nodes(graph))
                if (!holdsStoredData(a, id))
                    m_computed.append_range(a.node(id).outputs);
        }
        std::erase(m_computed, ValueId{});
    }

    Counterparts find(bool byNameAlone) {
        std::erase_if(m_computed, [this](ValueId id) { return isFoldedTarget(id); });
        for (const ValueId id : m_computed)
            takeNamed(id, byNameAlone);
        if (byNameAlone)
            return std::move(m_found);
        for (const auto& [id, other] : std::views::zip(outputsOf(m_a, m_a.main()), outputsOf(m_b, m_b.main())))
            if (id && other && !m_found[id].value && !m_matching.values.inB[id] && !m_isClaimed[other])
                claim(id, other, true);
        for (const ValueId id : m_computed)
            if (!m_found[id].value && !m_matching.values.inB[id] && !isOfSizes(id))
                takeFromUser(id);
        // A node that took in the next one, as a Conv takes in a BatchNormalization, now gives that one's numbers.
        for (const ValueId id : m_computed)
            if (const ValueId partner = m_matching.values.inB[id];
                partner && !m_found[id].value && readsTheSame(id, partner) &&
                (!m_isClaimed[partner] || m_matching.isAlike[m_a.producer(id)]))
                m_found.edit(id) = {partner, !m_isClaimed[partner] &&
                                                 (m_matching.isAlike[m_a.producer(id)] || !m_a.returnedBy(id).empty())};
        for (const ValueId id : m_computed)
            if (const ValueId other = m_found[id].value; other && !afterQdqPair(m_a, id))
                if (const ValueId dequantised = afterQdqPair(m_b, other))
                    m_found.edit(id).value = dequantised;
        return std::move(m_found);
    }

private:
    void claim(ValueId id, ValueId other, bool isCertain) {
        m_found.edit(id) = {other, isCertain};
        m_isClaimed.edit(other) = true;
    }

    /// Nodes with no weights are paired by their op and place alone, which is too little for the arithmetic of sizes: a
    /// simplified model has other Shape nodes in like places. So each computed input must be the counterpart of the
    /// other's.
    bool readsTheSame(ValueId id, ValueId partner) const {
        const Node& node = m_a.node(m_a.producer(id));
        if (!m_a.returnedBy(id).empty() || !m_b.producer(partner) || !isOfSizes(id))
            return true;
        const auto areCounterparts = [this](ValueId input, ValueId other) {
            if (!input || !other || hasStoredData(m_a, input))
                return !other || hasStoredData(m_b, other);
            return m_found[input].value == other;
        };
        return std::ranges::equal(node.inputs, m_b.node(m_b.producer(partner)).inputs, areCounterparts);
    }

    /// Sizes that depend on the data, as the length of a sound does, are known by their type.
    bool isOfSizes(ValueId id) const {
        const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
        const bool isList = elementTypeOf(m_shapes.type(id)) == dtype::int64 && shape && shape->dim_size() <= 1;
        return isList || (m_shapes.fact(id) && !m_shapes.fact(id)->fromData);
    }

    /// A computed Reshape target that B stores under the same name, where 0 and -1 stand for the same sizes.
    bool isFoldedTarget(ValueId id) const {
        const auto isTarget = [this](const Use& use) { return use.slot == 1 && m_a.node(use.node).is("Reshape"); };
        if (m_a.uses(id).empty() || !std::ranges::all_of(m_a.uses(id), isTarget))
            return false;
        const ValueId named = findVisible(m_b, m_matching.graphs.inB[m_a.value(id).graph], m_a.value(id).name);
        return named && hasStoredData(m_b, named);
    }

    void takeNamed(ValueId id, bool isTrusted) {
        const GraphId graph = m_matching.graphs.inB[m_a.value(id).graph];
        const ValueId named = findVisible(m_b, graph, m_a.value(id).name);
        if (!named || m_b.value(named).graph != graph || !m_b.isDefined(named))
            return;
        // Exporters number their names, so in another export a name may have passed to another node.
        const ValueId partner = m_matching.values.inB[id];
        const ValueId rival = m_matching.values.inA[named];
        const bool hasPassed = partner != named && rival && (partner || m_matching.isAlike[m_a.producer(rival)]);
        const bool areOutputs = std::ranges::contains(m_a.returnedBy(id), m_a.main()) && !m_b.returnedBy(named).empty();
        if (isTrusted || areOutputs || !hasPassed || (isOfSizes(id) && m_b.producer(named) && readsTheSame(id, named)))
            claim(id, named, true);
    }

    /// Its own node is gone, and an unchanged user reads something else in its place.
    void takeFromUser(ValueId id) {
        for (const Use& use : m_a.uses(id)) {
            const NodeId user = m_matching.nodes.inB[use.node];
            const ValueId other = user && m_matching.isAlike[use.node] ? m_b.node(user).input(use.slot) : ValueId{};
            if (other && m_b.isDefined(other) && m_a.node(use.node).graph == m_a.value(id).graph)
                return claim(id, other, false);
        }
    }

    const Model& m_a;
    const Model& m_b;
    Shapes m_shapes;
    const Matching& m_matching;
    std::vector<ValueId> m_computed;
    Counterparts m_found;
    Table<ValueId, bool> m_isClaimed;
};

} // namespace

Counterparts counterpartsIn(const Model& a, const Model& b, const Matching& matching, bool byNameAlone) {
    return Finder(a, b, matching).find(byNameAlone);
}

Datum castTo(const Datum& datum, int type) {
    if (datum.tensor.type == type || !elementType(type).isReal() || !elementType(datum.tensor.type).isReal())
        return datum;
    std::size_t clamped = 0;
    return {.tensor = castTensor(datum.tensor, type, clamped)};
}

} // namespace graft
