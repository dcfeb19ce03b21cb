#include "core/trial/trial_copies.h"

#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/surgery/graph_writer.h"
#include "core/surgery/rewiring.h"

#include <onnx/defs/attr_proto_util.h>

namespace graft {
namespace {

bool isNormalNoise(const Node& node) {
    return node.is("RandomNormal") || node.is("RandomNormalLike");
}

bool isUniformNoise(const Node& node) {
    return node.is("RandomUniform") || node.is("RandomUniformLike");
}

bool isRandomOp(const Node& node) {
    // The third input of a Dropout may switch training on.
    return isNormalNoise(node) || isUniformNoise(node) || node.is("Bernoulli") || node.is("Multinomial") ||
           (node.is("Dropout") && node.input(2));
}

std::vector<NodeId> randomNodes(const Model& model) {
    std::vector<NodeId> nodes;
    for (const GraphId graph : model.graphs())
        for (const NodeId id : model.nodes(graph))
            if (isRandomOp(model.node(id)))
                nodes.push_back(id);
    return nodes;
}

void makeRepeatable(const Node& node, Noise noise, onnx::NodeProto& proto) {
    // One seed serves all nodes, since an edit such as inline gives them other ids.
    if (node.is("Dropout"))
        putAttribute(proto, onnx::MakeAttribute("seed", std::int64_t{1}));
    else
        putAttribute(proto, onnx::MakeAttribute("seed", 1.0F));
    if (noise == Noise::Still && isNormalNoise(node))
        putAttribute(proto, onnx::MakeAttribute("scale", std::numeric_limits<float>::min()));
    if (noise == Noise::Still && isUniformNoise(node)) {
        const float middle = std::midpoint(node.floatAttribute("low", 0), node.floatAttribute("high", 1));
        putAttribute(proto, onnx::MakeAttribute("low", middle));
        putAttribute(proto, onnx::MakeAttribute("high", middle));
    }
}

ValueId addIdentity(GraphWriter& writer, ValueId input) {
    onnx::NodeProto identity;
    identity.set_op_type("Identity");
    const NodeId id = writer.add(std::move(identity), {input}, {{}});
    return writer.transaction().model().node(id).outputs.front();
}

} // namespace

bool hasRandomOps(const Model& model) {
    return !randomNodes(model).empty();
}

Model withRepeatableNoise(Model model, Noise noise) {
    Transaction transaction(model);
    for (const NodeId id : randomNodes(model)) {
        if (noise == Noise::Still && model.node(id).is("Dropout"))
            transaction.setInput(id, 2, {});
        changeNode(transaction, id, [&](onnx::NodeProto& proto) { makeRepeatable(model.node(id), noise, proto); });
    }
    transaction.commit();
    return model;
}

Model withHalvesRounded(Model model, const Shapes& shapes) {
    Transaction transaction(model);
    for (const ValueId id : model.values()) {
        if (elementTypeOf(shapes.type(id)) != dtype::float16 || !model.producer(id) || isConstant(model, id))
            continue;
        const std::vector<Use> uses(std::from_range, model.uses(id));
        if (uses.empty())
            continue;
        // The runtime has an Identity for float16, but widens one that stands alone between nodes that it widens.
        GraphWriter writer = GraphWriter::after(transaction, id);
        const ValueId rounded = addIdentity(writer, addIdentity(writer, id));
        for (const Use& use : uses)
            transaction.setInput(use.node, use.slot, rounded);
    }
    transaction.commit();
    return model;
}

} // namespace graft
