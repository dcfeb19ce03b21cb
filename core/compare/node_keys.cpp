#include "core/compare/node_keys.h"

#include "core/model/topology.h"
#include "core/tensor/stored_data.h"

#include <onnx/onnx_pb.h>

namespace graft {

namespace {

Hash fingerprint(const Model& model, ValueId id) {
    constexpr std::size_t sampled = 64;
    const Tensor shape = storedShape(model, id);
    Hash hash = hashOf(shape.type, dimsText(shape.dims));
    try {
        const Tensor start = loadStoredStart(model, id, sampled);
        for (const std::string& text : start.strings)
            hash.add(text);
        return hash.add(start.bytes.view());
    } catch (const Error&) {
        return hash; // Weights that cannot be read still have their shape.
    }
}

/// Sums, so that the order of attributes and of users does not count.
void addUnordered(Hash& sum, Hash part) {
    sum.bits += part.bits;
}

Hash attributesKey(const Node& node) {
    Hash sum;
    for (const onnx::AttributeProto& attribute : node.proto->attribute())
        addUnordered(sum, attribute.has_t() || attribute.has_g() ? hashOf(attribute.name())
                                                                 : hashOf(attribute.SerializeAsString()));
    return sum;
}

struct ValueKeys {
    Hash exact;
    Hash loose;
    /// It follows from weights alone.
    bool isFixed = false;
};

} // namespace

bool onlyRetypes(const Node& node) {
    return node.is("Cast") || node.is("Identity") || node.opType() == "QuantizeLinear" ||
           node.opType() == "DequantizeLinear";
}

KeyedGraph keyedGraph(const Model& model, GraphId graph, const std::function<Hash(ValueId)>& outerKey,
                      const Progress& progress) {
    KeyedGraph keyed{topologicalOrder(model, graph).nodes};
    std::erase_if(keyed.nodes, [&model](NodeId id) { return holdsStoredData(model, id); });

    Table<ValueId, ValueKeys> before;
    const auto keysOf = [&](ValueId id) {
        if (id && before[id].exact == Hash())
            before.edit(id) = hasStoredData(model, id) ? ValueKeys{fingerprint(model, id), {}, true}
                                                       : ValueKeys{outerKey(id), outerKey(id)};
        return before[id];
    };
    for (const NodeId id : keyed.nodes) {
        progress.check();
        const Node& node = model.node(id);
        NodeKeys& keys = keyed.keys.edit(id);
        keys.loose.upstream = keys.loose.own = hashOf(node.domain(), node.opType());
        keys.exact.own = hashOf(keys.loose.own, attributesKey(node));
        for (const ValueId input : dependencies(model, id)) {
            const ValueKeys given = keysOf(input);
            keys.exact.upstream.add(given.exact);
            if (given.isFixed)
                keys.exact.own.add(given.exact);
            else
                keys.loose.upstream.add(given.loose);
            keys.hasWeights = keys.hasWeights || given.isFixed;
        }
        keys.exact.upstream.add(keys.exact.own);
        const ValueKeys passed = keysOf(node.input(0));
        for (const auto& [slot, output] : std::views::enumerate(node.outputs))
            if (output)
                before.edit(output) = {hashOf(keys.exact.upstream, slot),
                                       onlyRetypes(node) ? passed.loose : hashOf(keys.loose.upstream, slot),
                                       onlyRetypes(node) && passed.isFixed};
    }

    Table<ValueId, ValueKeys> after;
    const auto addUser = [&after](ValueId id, Hash exact, Hash loose) {
        if (id) {
            addUnordered(after.edit(id).exact, exact);
            addUnordered(after.edit(id).loose, loose);
        }
    };
    for (const auto& [position, id] : std::views::enumerate(outputsOf(model, graph)))
        addUser(id, hashOf(position), hashOf(position));
    for (const NodeId id : keyed.nodes | std::views::reverse) {
        const Node& node = model.node(id);
        NodeKeys& keys = keyed.keys.edit(id);
        keys.exact.downstream = keys.exact.own;
        keys.loose.downstream = keys.loose.own;
        for (const ValueId output : node.outputs) {
            keys.exact.downstream.add(after[output].exact);
            keys.loose.downstream.add(after[output].loose);
        }
        for (const auto& [slot, input] : std::views::enumerate(node.inputs))
            addUser(input, hashOf(keys.exact.downstream, slot),
                    onlyRetypes(node) && !node.outputs.empty() ? after[node.outputs.front()].loose
                                                               : hashOf(keys.loose.downstream, slot));
    }
    return keyed;
}

} // namespace graft
