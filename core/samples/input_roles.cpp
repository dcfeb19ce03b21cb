#include "core/samples/input_roles.h"

#include "core/base/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/tensor/stored_data.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace graft {
namespace {

/// The input of the node that holds the table which the given slot indexes, and the axis.
std::optional<std::pair<ValueId, std::int64_t>> indexedTable(const Node& node, std::size_t slot) {
    const std::string& op = node.opType();
    if (slot == 1 && (op == "Gather" || op == "GatherElements" || op == "GatherBlockQuantized"))
        return std::pair(node.input(0), node.intAttribute(op == "GatherBlockQuantized" ? "gather_axis" : "axis", 0));
    // Its tokens, segments and positions each index a table of their own.
    if (op.ends_with("EmbedLayerNormalization") && slot == 0)
        return std::pair(node.input(2), 0);
    if (op.ends_with("EmbedLayerNormalization") && slot == 1)
        return std::pair(node.input(4), 0);
    if (op == "EmbedLayerNormalization" && slot == 8)
        return std::pair(node.input(3), 0);
    if (op == "RotaryEmbedding" && slot == (node.domain().empty() ? 3 : 1))
        return std::pair(node.input(2), 0);
    return std::nullopt;
}

bool isRecurrentLayer(const Node& node) {
    return node.is("LSTM") || node.is("GRU") || node.is("RNN");
}

bool isLengthsSlot(const Node& node, std::size_t slot) {
    return (node.is("ReverseSequence") && slot == 1) || (isRecurrentLayer(node) && slot == 4);
}

bool isInitialStateSlot(const Node& node, std::size_t slot) {
    constexpr std::size_t hiddenState = 5;
    constexpr std::size_t cellState = 6;
    return isRecurrentLayer(node) && (slot == hiddenState || slot == cellState);
}

std::optional<std::int64_t> sizeOf(const Shapes& shapes, ValueId id, std::int64_t axis) {
    const onnx::TensorShapeProto* shape = id ? shapeOf(shapes.type(id)) : nullptr;
    const int rank = shape ? shape->dim_size() : 0;
    if (axis < -rank || axis >= rank)
        return std::nullopt;
    const std::int64_t size = shape->dim(static_cast<int>(axis < 0 ? axis + rank : axis)).dim_value();
    return size > 0 ? std::optional(size) : std::nullopt;
}

} // namespace

InputRole roleOf(const Model& model, const Shapes& shapes, ValueId input) {
    static const auto moving =
        splitList("Identity Cast Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile Slice Split Gather", ' ');
    static const auto looking = splitList("Shape Size Equal Less Greater LessOrEqual GreaterOrEqual ArgMax", ' ');
    InputRole role;
    std::vector<ValueId> pending{input};
    std::unordered_set<ValueId> seen;
    while (!pending.empty()) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (!id || !seen.insert(id).second)
            continue;
        for (const Use& use : model.uses(id)) {
            const Node& node = model.node(use.node);
            const GraphId function = calledFunction(model, node);
            if (const auto table = indexedTable(node, use.slot)) {
                const std::int64_t size = sizeOf(shapes, table->first, table->second).value_or(2);
                role.tableSize = std::min(role.tableSize.value_or(size), size);
            } else if (isLengthsSlot(node, use.slot)) {
                role.holdsLengths = true;
            } else if (isInitialStateSlot(node, use.slot)) {
                role.isInitialState = true;
            } else if (function && use.slot < model.graph(function).inputs.size()) {
                pending.push_back(model.graph(function).inputs[use.slot].value);
            } else if (node.is("Concat") || (use.slot == 0 && std::ranges::contains(moving, node.opType()))) {
                pending.append_range(node.outputs);
            } else if (!std::ranges::contains(looking, node.opType())) {
                role.isComputedWith = true;
            } else if (const ValueId other = node.input(1 - std::min(use.slot, 1U));
                       node.is("Equal") && !role.testedFor && other && hasStoredData(model, other)) {
                const Tensor shape = storedShape(model, other);
                if (shape.count() == 1 && elementType(shape.type).isInteger())
                    role.testedFor = loadStoredData(model, other).numberAt(0);
            }
        }
    }
    return role;
}

} // namespace graft
