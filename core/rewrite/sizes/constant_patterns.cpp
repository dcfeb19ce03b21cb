#include "core/rewrite/sizes/constant_patterns.h"

#include "core/infer/rules/symbolic_node.h"
#include "core/surgery/constants.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

#include <cmath>

namespace graft {
namespace {

/// Fewer elements fit too many patterns.
constexpr std::int64_t shortestTellingAxis = 3;

bool isNear(double one, double other) {
    return std::abs(one - other) <= 1e-5 * std::max(1.0, std::abs(other));
}

/// 0, 1, 2 and so on along one axis of a tensor of that rank.
ValueId positionsAlong(SizeWriter& writer, const Formula& size, std::size_t axis, std::size_t rank, int type) {
    GraphWriter& graph = writer.graph();
    const ValueId range = ops::Range(graph)
                              .start(graph.scalar(dtype::int64, 0))
                              .limit(writer.scalar(size, dtype::int64))
                              .delta(graph.scalar(dtype::int64, 1))
                              .build();
    Dims shape(rank, 1);
    shape[axis] = -1;
    const ValueId positions = ops::Reshape(graph).data(range).shape(graph.ints(shape, "shape")).build();
    return type == dtype::int64 ? positions : ops::Cast(graph).input(positions).to(type).build();
}

/// A lane is all elements of a constant that have the same indices on the axes that stay.
class Lanes {
public:
    explicit Lanes(const VaryingConstant& constant)
        : m_tensor(constant.tensor), m_strides(stridesOf(m_tensor.dims)), m_dims(m_tensor.dims) {
        for (const std::size_t axis : constant.axes)
            m_dims[axis] = 1;
    }

    /// Of a tensor with one element for each lane.
    const Dims& dims() const { return m_dims; }
    std::size_t count() const { return elementCount(m_dims).value_or(0); }

    std::int64_t indexOf(std::size_t element, std::size_t axis) const {
        return static_cast<std::int64_t>(element) / m_strides[axis] % m_tensor.dims[axis];
    }

    std::size_t laneOf(std::size_t element) const {
        std::int64_t lane = 0;
        for (std::size_t axis = 0; axis < m_dims.size(); ++axis)
            lane = lane * m_dims[axis] + indexOf(element, axis) % m_dims[axis];
        return static_cast<std::size_t>(lane);
    }

    /// The element of a lane that lies `index` along `axis` from its first.
    double at(std::size_t lane, std::size_t axis, std::int64_t index) const {
        auto rest = static_cast<std::int64_t>(lane);
        std::int64_t element = index * m_strides[axis];
        for (std::size_t each = m_dims.size(); each-- > 0; rest /= m_dims[each])
            element += rest % m_dims[each] * m_strides[each];
        return m_tensor.numberAt(static_cast<std::size_t>(element));
    }

private:
    const Tensor& m_tensor;
    Dims m_strides;
    Dims m_dims;
};

/// Each lane is its start, plus the position along one axis times a step.
struct Grid {
    struct Axis {
        /// By the lane. A step stays as it is, and a span is shared out over the length of the axis.
        std::vector<double> steps;
        std::vector<double> spans;
    };
    std::vector<double> starts;
    std::map<std::size_t, Axis> axes;

    /// False if the lane goes on in no certain way.
    bool addLane(std::size_t lane, std::size_t axis, double last, std::int64_t length, bool mayBeScaled) {
        const double step = (last - starts[lane]) / static_cast<double>(length - 1);
        const bool isUnitRange = isNear(last, 1) && (isNear(starts[lane], -1) || starts[lane] == 0);
        if (isUnitRange) {
            axes[axis].spans[lane] = 1 - std::round(starts[lane]);
            return mayBeScaled && length > shortestTellingAxis;
        }
        axes[axis].steps[lane] = std::round(step);
        if (step < 1 || !isNear(step, std::round(step)))
            return false;
        // Positions may be counted from the middle, from the end or from a past, all of which move with the size. Only
        // on a map is a far start known as the corner of an anchor.
        const double offset = starts[lane] / step;
        const auto size = static_cast<double>(length);
        const bool movesWithSize = std::ranges::any_of(std::array{size, size - 1, size / 2, (size - 1) / 2},
                                                       [offset](double each) { return isNear(-offset, each); });
        return !movesWithSize && (std::abs(offset) <= 1 || axes.size() == 2);
    }
};

std::optional<Grid> readGrid(const VaryingConstant& constant, const Lanes& lanes, bool mayBeScaled) {
    Grid grid;
    for (const std::size_t axis : constant.axes)
        grid.axes[axis] = {std::vector<double>(lanes.count()), std::vector<double>(lanes.count())};
    for (std::size_t lane = 0; lane < lanes.count(); ++lane) {
        grid.starts.push_back(lanes.at(lane, 0, 0));
        int varyingAxes = 0;
        for (const std::size_t axis : constant.axes) {
            const std::int64_t length = constant.tensor.dims[axis];
            const double last = lanes.at(lane, axis, length - 1);
            // A lane that grows along two axes counts places row by row, with the old width as a step.
            if (last != grid.starts[lane] &&
                (++varyingAxes > 1 || !grid.addLane(lane, axis, last, length, mayBeScaled)))
                return std::nullopt;
        }
    }
    for (std::size_t element = 0; element < constant.tensor.count(); ++element) {
        const std::size_t lane = lanes.laneOf(element);
        double number = grid.starts[lane];
        for (const auto& [axis, along] : grid.axes) {
            const double step =
                along.steps[lane] + along.spans[lane] / static_cast<double>(constant.tensor.dims[axis] - 1);
            number += step * static_cast<double>(lanes.indexOf(element, axis));
        }
        if (!isNear(constant.tensor.numberAt(element), number))
            return std::nullopt;
    }
    return grid;
}

/// The frequency of each lane that starts as a sine does, in their order.
std::vector<double> sineFrequencies(const VaryingConstant& constant) {
    const Lanes lanes(constant);
    const std::size_t axis = constant.axes.front();
    std::vector<double> frequencies;
    for (std::size_t lane = 0; lane < lanes.count(); ++lane) {
        if (lanes.at(lane, axis, 0) != 0)
            continue;
        const double rough = std::asin(lanes.at(lane, axis, 1));
        // The farthest position with an angle below 1 tells it best.
        std::int64_t far = 1;
        while (far + 1 < constant.tensor.dims[axis] && static_cast<double>(far + 1) * std::abs(rough) < 1)
            ++far;
        frequencies.push_back(std::asin(lanes.at(lane, axis, far)) / static_cast<double>(far));
    }
    return frequencies;
}

/// The k-th sine and the k-th cosine of the constant both have the k-th of `frequencies`, or this gives nothing.
PatternWriter wavesWith(const VaryingConstant& constant, const std::vector<double>& frequencies) {
    // The fastest wave of an embedding has a frequency of 1. Those of a Fourier basis depend on the length.
    if (frequencies.empty() || !isNear(std::ranges::max(frequencies), 1))
        return {};
    const Lanes lanes(constant);
    const std::size_t axis = constant.axes.front();
    std::vector<double> ofLanes;
    std::vector<double> areCosines;
    std::size_t sines = 0;
    std::size_t cosines = 0;
    for (std::size_t lane = 0; lane < lanes.count(); ++lane) {
        const bool isCosine = lanes.at(lane, axis, 0) != 0;
        areCosines.push_back(isCosine ? 1 : 0);
        ofLanes.push_back(frequencies[(isCosine ? cosines++ : sines++) % frequencies.size()]);
    }
    for (std::size_t element = 0; element < constant.tensor.count(); ++element) {
        const std::size_t lane = lanes.laneOf(element);
        const double angle = ofLanes[lane] * static_cast<double>(lanes.indexOf(element, axis));
        const double wave = areCosines[lane] != 0 ? std::cos(angle) : std::sin(angle);
        // The exporter rounded the angle to float32.
        if (!(std::abs(constant.tensor.numberAt(element) - wave) <= 1e-6 * (1 + std::abs(angle))))
            return {};
    }
    return [=, size = constant.sizes[axis], dims = lanes.dims()](SizeWriter& writer) {
        GraphWriter& graph = writer.graph();
        const ValueId angles = ops::Mul(graph)
                                   .A(positionsAlong(writer, size, axis, dims.size(), dtype::float32))
                                   .B(graph.constant(numbersTensor(dtype::float32, ofLanes, dims), "frequencies"))
                                   .build();
        if (cosines == 0)
            return ops::Sin(graph).input(angles).build();
        const ValueId cosine = ops::Cos(graph).input(angles).build();
        if (sines == 0)
            return cosine;
        return ops::Where(graph)
            .condition(graph.constant(numbersTensor(dtype::boolean, areCosines, dims), "is_cosine"))
            .X(cosine)
            .Y(ops::Sin(graph).input(angles).build())
            .build();
    };
}

} // namespace

PatternWriter trianglePattern(const VaryingConstant& constant) {
    const Tensor& old = constant.tensor;
    if (constant.axes.size() != 2 || !constant.sizes[constant.axes[0]].is(constant.sizes[constant.axes[1]]))
        return {};
    const auto side = static_cast<std::size_t>(old.dims[constant.axes[0]]);
    if (old.count() != side * side || side < shortestTellingAxis)
        return {};
    // The diagonal goes with one side, and the other side is the odd one.
    const bool isOddAbove = old.numberAt(1) != old.numberAt(0);
    const double usual = old.numberAt(0);
    const double odd = old.numberAt(isOddAbove ? 1 : side);
    for (std::size_t index = 0; index < old.count(); ++index) {
        const bool isOdd = isOddAbove ? index % side > index / side : index % side < index / side;
        if (old.numberAt(index) != (isOdd ? odd : usual))
            return {};
    }
    return [=, axes = constant.axes, sizes = constant.sizes, type = old.type](SizeWriter& writer) {
        GraphWriter& graph = writer.graph();
        const ValueId rows = positionsAlong(writer, sizes[axes[0]], axes[0], sizes.size(), dtype::int64);
        const ValueId columns = positionsAlong(writer, sizes[axes[1]], axes[1], sizes.size(), dtype::int64);
        const ValueId isOdd = ops::Less(graph).A(isOddAbove ? rows : columns).B(isOddAbove ? columns : rows).build();
        // ONNX Runtime has no Where for truth values.
        if (type == dtype::boolean)
            return odd != 0 ? isOdd : ops::Not(graph).X(isOdd).build();
        return ops::Where(graph).condition(isOdd).X(graph.scalar(type, odd)).Y(graph.scalar(type, usual)).build();
    };
}

PatternWriter gridPattern(const VaryingConstant& constant, bool mayBeScaled) {
    const Lanes lanes(constant);
    const int type = constant.tensor.type;
    const auto isTelling = [&constant](std::size_t axis) { return constant.tensor.dims[axis] >= shortestTellingAxis; };
    if (type == dtype::boolean || !std::ranges::all_of(constant.axes, isTelling))
        return {};
    const std::optional<Grid> grid = readGrid(constant, lanes, mayBeScaled);
    if (!grid)
        return {};
    return [type, grid = *grid, sizes = constant.sizes, dims = lanes.dims()](SizeWriter& writer) {
        GraphWriter& graph = writer.graph();
        ValueId sum = graph.constant(numbersTensor(type, grid.starts, dims), "starts");
        const auto addMultiple = [&](ValueId positions, const std::vector<double>& factors) {
            const ValueId ofLanes = graph.constant(numbersTensor(type, factors, dims), "steps");
            sum = ops::Add(graph).A(sum).B(ops::Mul(graph).A(positions).B(ofLanes).build()).build();
        };
        for (const auto& [axis, along] : grid.axes) {
            const ValueId positions = positionsAlong(writer, sizes[axis], axis, dims.size(), type);
            if (std::ranges::max(along.steps) > 0)
                addMultiple(positions, along.steps);
            if (std::ranges::max(along.spans) > 0)
                addMultiple(ops::Div(graph).A(positions).B(writer.scalar(sizes[axis] - 1, type)).build(), along.spans);
        }
        return sum;
    };
}

PatternWriter wavePattern(const VaryingConstant& constant, const Model& model) {
    if (constant.axes.size() != 1 || constant.tensor.type != dtype::float32 ||
        constant.tensor.dims[constant.axes.front()] < shortestTellingAxis)
        return {};
    if (const std::vector<double> own = sineFrequencies(constant); !own.empty())
        return wavesWith(constant, own);
    for (const ValueId id : model.values()) {
        if (!hasStoredData(model, id) || storedShape(model, id).dims != constant.tensor.dims ||
            storedShape(model, id).type != dtype::float32)
            continue;
        if (PatternWriter waves = wavesWith(constant, sineFrequencies({loadConstant(model, id), constant.axes})))
            return waves;
    }
    return {};
}

} // namespace graft
