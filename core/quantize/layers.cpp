#include "core/quantize/layers.h"

#include "core/base/error.h"
#include "core/model/tensor_proto.h"
#include "core/surgery/constants.h"
#include "core/tensor/floats.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Null unless the value is a fixed tensor of floats that holds something.
const onnx::TensorProto* floatWeight(const Model& model, ValueId id) {
    const onnx::TensorProto* stored = id && isFixed(model, id) ? storedTensor(model, id) : nullptr;
    if (!stored || elementCount(dimsOf(*stored)).value_or(0) == 0)
        return nullptr;
    return stored->data_type() == dtype::float32 || stored->data_type() == dtype::float16 ? stored : nullptr;
}

bool swapsTwoAxes(const Node& node) {
    const onnx::AttributeProto* order = node.attribute("perm");
    return node.is("Transpose") && (!order || std::ranges::equal(order->ints(), Dims{1, 0}));
}

std::optional<Layer> convolutionLayer(const Model& model, NodeId id, const Node& node) {
    const onnx::TensorProto* stored = floatWeight(model, node.input(1));
    const std::int64_t groups = node.intAttribute("group", 1);
    if (!stored || stored->dims_size() < 3 || groups < 1 || stored->dims(0) % groups != 0)
        return std::nullopt;
    if (node.input(2) && !floatWeight(model, node.input(2)))
        return std::nullopt;
    Layer layer{Layer::Kind::Convolution, id, node.input(0), node.input(1), stored->data_type()};
    layer.rows = stored->dims(0);
    layer.columns = elementCount(dimsOf(*stored)).value_or(0) / layer.rows;
    layer.groups = groups;
    layer.taps = layer.columns / stored->dims(1);
    return layer;
}

std::optional<Layer> productLayer(const Model& model, NodeId id, const Node& node) {
    if (node.intAttribute("transA", 0) != 0 || node.floatAttribute("alpha", 1) != 1 ||
        (node.input(2) && node.floatAttribute("beta", 1) != 1) || !node.input(1))
        return std::nullopt;
    ValueId weight = node.input(1);
    bool isStoredByColumn = node.intAttribute("transB", 0) == 0;
    if (const NodeId maker = model.producer(weight); maker && swapsTwoAxes(model.node(maker))) {
        weight = model.node(maker).input(0);
        isStoredByColumn = !isStoredByColumn;
    }
    const onnx::TensorProto* stored = floatWeight(model, weight);
    if (!stored || stored->dims_size() != 2)
        return std::nullopt;
    Layer layer{Layer::Kind::Product, id, node.input(0), weight, stored->data_type()};
    layer.isStoredByColumn = isStoredByColumn;
    layer.isTakenByColumn = node.intAttribute("transB", 0) == 0;
    layer.rows = stored->dims(isStoredByColumn ? 1 : 0);
    layer.columns = stored->dims(isStoredByColumn ? 0 : 1);
    return layer;
}

std::optional<Layer> tableLayer(const Model& model, NodeId id, const Node& node) {
    // A smaller table saves nothing, and may hold exact numbers such as positions.
    constexpr std::int64_t fewestRows = 256;
    constexpr std::int64_t fewestColumns = 16;
    const onnx::TensorProto* stored = floatWeight(model, node.input(0));
    if (!stored || stored->dims_size() != 2 || node.intAttribute("axis", 0) != 0 || stored->dims(0) < fewestRows ||
        stored->dims(1) < fewestColumns)
        return std::nullopt;
    Layer layer{Layer::Kind::Table, id, node.input(1), node.input(0), stored->data_type()};
    layer.rows = stored->dims(0);
    layer.columns = stored->dims(1);
    return layer;
}

std::size_t rowsInPiece(const Layer& layer) {
    constexpr std::size_t numbersInPiece = 1 << 23;
    return std::max<std::size_t>(numbersInPiece / layer.columns, 1);
}

} // namespace

std::vector<Layer> findLayers(const Model& model) {
    std::vector<Layer> layers;
    for (const NodeId id : model.nodes(model.main())) {
        const Node& node = model.node(id);
        std::optional<Layer> layer;
        if (node.is("Conv"))
            layer = convolutionLayer(model, id, node);
        else if (node.isOneOf("MatMul Gemm"))
            layer = productLayer(model, id, node);
        else if (node.is("Gather"))
            layer = tableLayer(model, id, node);
        if (layer && layer->input && node.output(0) && !isConstant(model, layer->input))
            layers.push_back(*layer);
    }
    return layers;
}

std::vector<float> readRows(const Model& model, const Layer& layer, std::size_t first, std::size_t count) {
    const onnx::TensorProto& stored = *storedTensor(model, layer.weight);
    const std::string& name = model.value(layer.weight).name;
    if (const std::string problem = dataProblem(model, stored); !problem.empty())
        fail("The weight \"{}\" cannot be read. {}", name, problem);
    const Blob* blob = model.blobOf(stored);
    const bool isReadInParts = blob && blob->isRaw();
    const Tensor whole = isReadInParts ? Tensor() : loadTensor(model, stored);
    const std::size_t bytesEach = elementType(layer.type).bits / 8;
    const auto read = [&](std::size_t from, std::size_t length) {
        if (!isReadInParts)
            return floatsIn(whole, from, length);
        const Bytes bytes(blob->read(from * bytesEach, length * bytesEach));
        return floatsIn({layer.type, {static_cast<std::int64_t>(length)}, bytes}, 0, length);
    };

    std::vector<float> numbers;
    if (layer.isStoredByColumn) {
        numbers.reserve(count * layer.columns);
        for (std::size_t column = 0; column < layer.columns; ++column)
            numbers.append_range(read(column * layer.rows + first, count));
        numbers = transposed<float>(numbers, layer.columns);
    } else {
        numbers = read(first * layer.columns, count * layer.columns);
    }
    if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); }))
        fail("The weight \"{}\" holds NaN or Inf, for which there is no integer. Mend it, or leave its node in float "
             "with --keep.",
             name);
    return numbers;
}

void forEachPieceOfRows(const Model& model, const Layer& layer,
                        const std::function<void(std::span<const float>)>& visit) {
    for (std::size_t first = 0; first < layer.rows; first += rowsInPiece(layer))
        visit(readRows(model, layer, first, std::min(rowsInPiece(layer), layer.rows - first)));
}

bool haveEqualWeights(const Model& model, const Layer& a, const Layer& b) {
    if (a.rows != b.rows || a.columns != b.columns || a.type != b.type)
        return false;
    if (a.weight == b.weight && a.isStoredByColumn == b.isStoredByColumn)
        return true;
    // The first row alone settles it for nearly all that differ.
    for (std::size_t first = 0, count = 1; first < a.rows; first += count) {
        count = first == 0 ? 1 : std::min(rowsInPiece(a), a.rows - first);
        if (readRows(model, a, first, count) != readRows(model, b, first, count))
            return false;
    }
    return true;
}

} // namespace graft
