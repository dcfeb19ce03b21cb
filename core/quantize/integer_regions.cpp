#include "core/quantize/integer_regions.h"

#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/surgery/constants.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

bool onlyMovesNumbers(const Node& node) {
    const onnx::AttributeProto* mode = node.attribute("mode");
    if (node.is("Resize"))
        return !mode || mode->s() == "nearest";
    return node.isOneOf("MaxPool Reshape Transpose Flatten Squeeze Unsqueeze") && !node.output(1);
}

/// The range of the QuantizeLinear after such a node clips as it does, so the runtime drops it.
bool isAbsorbed(const Model& model, const Node& node) {
    const auto isFixedBound = [&model](ValueId bound) { return !bound || isFixed(model, bound); };
    return node.is("Relu") || (node.is("Clip") && isFixedBound(node.input(1)) && isFixedBound(node.input(2)));
}

ValueId pastActivation(const Model& model, ValueId id) {
    if (model.uses(id).size() != 1 || !model.returnedBy(id).empty())
        return id;
    const Node& user = model.node(model.uses(id).front().node);
    return user.graph == model.main() && user.output(0) && isAbsorbed(model, user) ? user.output(0) : id;
}

/// The values from which a static layer is reached through nodes that can all work on integers.
std::set<ValueId> valuesLeadingTo(const Model& model, const std::set<NodeId>& staticLayers) {
    std::set<ValueId> leading;
    for (const NodeId id : model.nodes(model.main()) | std::views::reverse) {
        const Node& node = model.node(id);
        const bool isOnTheWay = leading.contains(node.output(0));
        if (staticLayers.contains(id) || (isOnTheWay && (onlyMovesNumbers(node) || isAbsorbed(model, node))))
            leading.insert(node.input(0));
        else if (isOnTheWay && hasIntegerKernel(node))
            leading.insert_range(node.inputs);
    }
    return leading;
}

} // namespace

bool isUnsafePool(const Node& node) {
    return node.is("AveragePool") && (node.attribute("dilations") || node.intAttribute("ceil_mode", 0) != 0);
}

bool hasIntegerKernel(const Node& node) {
    return node.isOneOf("Add Mul Concat Sigmoid LeakyRelu AveragePool GlobalAveragePool") && !isUnsafePool(node);
}

IntegerRegions::IntegerRegions(const Model& model, const Shapes& shapes, std::span<const Layer> layers,
                               const Forms& forms, const QuantizeOptions& options) {
    std::set<NodeId> staticLayers;
    for (const auto& [layer, form] : std::views::zip(layers, forms))
        if (form == Form::Static)
            staticLayers.insert(layer.node);
    if (staticLayers.empty())
        return;
    const std::set<ValueId> leading = valuesLeadingTo(model, staticLayers);
    const auto isActivation = [&](ValueId id) {
        return id && elementTypeOf(shapes.type(id)) == dtype::float32 && !isConstant(model, id);
    };
    const auto isMade = [this](ValueId id) { return made.contains(id); };
    // OpenVINO sees through all that could keep such a pool in float.
    const auto quantizeAtSource = [&](ValueId id) {
        const auto isOfUnsafePool = [&model](const Use& use) { return isUnsafePool(model.node(use.node)); };
        if (options.dialect == Dialect::OpenVino && std::ranges::any_of(model.uses(id), isOfUnsafePool))
            return false;
        return made.insert(id).second;
    };
    const auto comesFromStaticConv = [&](ValueId id) {
        return staticLayers.contains(model.producer(id)) && model.node(model.producer(id)).is("Conv");
    };

    for (const NodeId id : model.nodes(model.main())) {
        const Node& node = model.node(id);
        if (options.kept.contains(id))
            continue;
        if (staticLayers.contains(id)) {
            readers.insert({id, 0});
            if (options.dialect == Dialect::Qnn || (options.dialect != Dialect::TensorRt && node.is("Conv")))
                quantizeAtSource(pastActivation(model, node.output(0)));
        } else if (options.dialect == Dialect::TensorRt) {
            // TensorRT fuses an Add into the convolution before it, if the other input comes quantized.
            if (node.is("Add") && node.inputs.size() == 2 && std::ranges::all_of(node.inputs, isActivation) &&
                std::ranges::any_of(node.inputs, comesFromStaticConv))
                readers.insert({id, comesFromStaticConv(node.input(0)) ? 1U : 0U});
        } else if (!leading.contains(node.output(0))) {
            continue;
        } else if (onlyMovesNumbers(node) && isMade(node.input(0))) {
            if (quantizeAtSource(node.output(0)))
                sameRangeAs[node.output(0)] = rangeSourceOf(node.input(0));
        } else if (hasIntegerKernel(node) && std::ranges::all_of(node.inputs, isActivation) &&
                   std::ranges::any_of(node.inputs, isMade)) {
            for (std::uint32_t slot = 0; slot < node.inputs.size(); ++slot)
                readers.insert({id, slot});
            quantizeAtSource(pastActivation(model, node.output(0)));
        }
    }
}

std::set<ValueId> IntegerRegions::values(const Model& model) const {
    std::set<ValueId> all = made;
    for (const Use& reader : readers)
        all.insert(model.node(reader.node).input(reader.slot));
    return all;
}

} // namespace graft
