#include "core/surgery/pair_clipping.h"

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"
#include "core/surgery/constants.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {
namespace {

constexpr std::size_t maxConstantElements = std::size_t{1} << 28;

/// What a pair lets through, for the whole tensor or for each place along one axis.
struct Bounds {
    std::vector<double> lowest;
    std::vector<double> highest;
    /// Half a step, within which a value is rounded and not clipped.
    std::vector<double> margin;
    int type = dtype::undefined;
};

/// Of a QuantizeLinear or DequantizeLinear whose numbers are of type `stored`. None unless its scale and zero point are
/// constant.
std::optional<Bounds> boundsOf(const Model& model, const Node& node, int stored) {
    const std::optional<Tensor> scale = smallConstant(model, node.input(1), maxConstantElements);
    const std::optional<Tensor> zero = smallConstant(model, node.input(2), maxConstantElements);
    stored = zero ? zero->type : stored;
    if (!scale || scale->dims.size() > 1 || node.intAttribute("block_size", 0) != 0 || !elementType(stored).isReal() ||
        (node.input(2) && (!zero || zero->count() != scale->count())))
        return std::nullopt;
    std::size_t clamped = 0;
    const Tensor ends = castTensor(numbersTensor(dtype::float32, std::array{-1e30, 1e30}, {2}), stored, clamped);
    Bounds bounds{.type = scale->type};
    for (std::size_t i = 0; i < scale->count(); ++i) {
        const double step = scale->numberAt(i);
        const double offset = zero ? zero->numberAt(i) : 0;
        const auto [lowest, highest] =
            std::minmax({(ends.numberAt(0) - offset) * step, (ends.numberAt(1) - offset) * step});
        bounds.lowest.push_back(lowest);
        bounds.highest.push_back(highest);
        bounds.margin.push_back(std::abs(step) / 2);
    }
    return bounds;
}

/// The least and the largest that a value can be, as far as the ops before it tell.
std::pair<double, double> reachOf(const Model& model, const Shapes& shapes, ValueId id) {
    static const auto rangeKeeping = splitList("MaxPool GlobalMaxPool GlobalAveragePool Reshape Flatten Transpose "
                                               "Squeeze Unsqueeze Slice Split Gather Identity",
                                               ' ');
    NodeId producer = model.producer(id);
    // Bounded, since a broken model may have a cycle of them.
    for (int left = 16; left > 0 && producer && std::ranges::contains(rangeKeeping, model.node(producer).opType());
         --left)
        producer = model.producer(model.node(producer).input(0));
    const std::pair unbounded(-HUGE_VAL, HUGE_VAL);
    if (!producer)
        return unbounded;
    const Node& node = model.node(producer);
    if (node.is("Sigmoid") || node.is("HardSigmoid") || node.is("Softmax"))
        return {0, 1};
    if (node.is("Tanh"))
        return {-1, 1};
    const std::optional<Bounds> bounds = node.opType() == "DequantizeLinear"
                                             ? boundsOf(model, node, elementTypeOf(shapes.type(node.input(0))))
                                             : std::nullopt;
    return bounds && !bounds->lowest.empty()
               ? std::pair(std::ranges::min(bounds->lowest), std::ranges::max(bounds->highest))
               : unbounded;
}

/// `stride` is how many elements apart the places along the axis of the bounds lie.
bool liesWithin(const Model& model, const Shapes& shapes, ValueId id, const Bounds& bounds, std::size_t stride) {
    const auto holds = [&bounds](double number, std::size_t place) {
        return number >= bounds.lowest[place] - bounds.margin[place] &&
               number <= bounds.highest[place] + bounds.margin[place];
    };
    if (const std::optional<Tensor> data = smallConstant(model, id, maxConstantElements))
        return std::ranges::all_of(std::views::iota(std::size_t{0}, data->count()), [&](std::size_t i) {
            return holds(data->numberAt(i), i / stride % bounds.lowest.size());
        });
    const auto [least, largest] = reachOf(model, shapes, id);
    return std::ranges::all_of(std::views::iota(std::size_t{0}, bounds.lowest.size()),
                               [&](std::size_t place) { return holds(least, place) && holds(largest, place); });
}

} // namespace

ValueId clipAsPair(GraphWriter& graph, ValueId source, const Model& model, const Shapes& shapes, NodeId quantise) {
    const Node& node = model.node(quantise);
    const std::optional<Bounds> bounds = boundsOf(model, node, elementTypeOf(shapes.type(node.outputs.front())));
    const onnx::TensorShapeProto* shape = shapeOf(shapes.type(node.input(0)));
    const std::optional<std::size_t> axis = axisIndex(node.intAttribute("axis", 1), shape ? shape->dim_size() : 0);
    if (!bounds || bounds->lowest.empty() || (bounds->lowest.size() > 1 && !axis))
        fail("{} has no constant range for its tensor or along one axis, so what it clips cannot be restored.",
             describe(model, quantise));

    // With a range for each place along an axis, the bounds get axes of size 1 behind that.
    Dims dims;
    std::size_t stride = 1;
    if (bounds->lowest.size() > 1 && axis) {
        dims.push_back(std::ssize(bounds->lowest));
        for (const onnx::TensorShapeProto::Dimension& later : shape->dim() | std::views::drop(*axis + 1)) {
            dims.push_back(1);
            stride *= std::max<std::size_t>(later.dim_value(), 1);
        }
    }
    if (liesWithin(model, shapes, node.input(0), *bounds, stride))
        return source;
    const ValueId lowest = graph.constant(numbersTensor(bounds->type, bounds->lowest, dims), "min");
    const ValueId highest = graph.constant(numbersTensor(bounds->type, bounds->highest, dims), "max");
    if (dims.empty())
        return ops::Clip(graph).input(source).min(lowest).max(highest).build();
    return ops::Min(graph).data_0({ops::Max(graph).data_0({source, lowest}).build(), highest}).build();
}

} // namespace graft
