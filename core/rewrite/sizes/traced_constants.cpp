#include "core/infer/rules/symbolic_node.h"
#include "core/rewrite/constants.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {
namespace {

/// The first slice along the axis, which stays as one of size 1. None unless all slices are equal.
std::optional<Tensor> commonSlice(const Tensor& tensor, std::size_t axis) {
    Tensor first = tensorAt(tensor, axis, 0);
    for (std::int64_t index = 1; index < tensor.dims[axis]; ++index)
        if (tensorAt(tensor, axis, index).bytes.view() != first.bytes.view())
            return std::nullopt;
    first.dims = tensor.dims;
    first.dims[axis] = 1;
    return first;
}

bool countsFromZero(const Tensor& tensor) {
    return std::ranges::equal(numbersIn(tensor), std::views::iota(std::size_t{0}, tensor.count()),
                              [](double number, std::size_t index) { return number == static_cast<double>(index); });
}

/// Whether a square has one number above its diagonal and another everywhere else, as a causal mask does.
bool isTriangle(const Tensor& tensor, std::size_t side) {
    for (std::size_t index = 0; index < tensor.count(); ++index)
        if (tensor.bitsAt(index) != tensor.bitsAt(index % side > index / side ? 1 : 0))
            return false;
    return true;
}

ValueId positionsUpTo(SizeWriter& writer, const Formula& size) {
    GraphWriter& graph = writer.graph();
    return ops::Range(graph)
        .start(graph.scalar(dtype::int64, 0))
        .limit(writer.scalar(size, dtype::int64))
        .delta(graph.scalar(dtype::int64, 1))
        .build();
}

ValueId writeTriangle(SizeWriter& writer, const Tensor& old, const Formula& side) {
    GraphWriter& graph = writer.graph();
    const ValueId columns = positionsUpTo(writer, side);
    const ValueId rows = ops::Unsqueeze(graph).data(columns).axes(graph.ints({1})).build();
    const ValueId isAbove = ops::Less(graph).A(rows).B(columns).build();
    // ONNX Runtime has no Where for truth values.
    if (old.type == dtype::boolean)
        return old.numberAt(1) != 0 ? isAbove : ops::Not(graph).X(isAbove).build();
    return ops::Where(graph)
        .condition(isAbove)
        .X(graph.scalar(old.type, old.numberAt(1)))
        .Y(graph.scalar(old.type, old.numberAt(0)))
        .build();
}

} // namespace

bool extendConstant(SizeTrace& trace, NodeId id, std::size_t slot, const Formulas& wanted) {
    constexpr std::size_t mostElements = 1 << 26;
    const std::optional<Tensor> stored = smallConstant(trace.model(), trace.model().node(id).input(slot), mostElements);
    if (!stored || !elementType(stored->type).isReal() || stored->dims.size() != wanted.size())
        return false;
    // What is left of it once the axes that repeat are taken out.
    Tensor pattern = *stored;
    Formulas full = formulasOf(stored->dims);
    std::vector<std::size_t> varyingAxes;
    for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
        full[axis] = wanted[axis].isKnown() ? wanted[axis] : full[axis];
        if (std::optional<Tensor> slice = commonSlice(pattern, axis))
            pattern = std::move(*slice);
        else if (wanted[axis].isKnown())
            varyingAxes.push_back(axis);
    }
    const Formula side = varyingAxes.empty() ? Formula() : wanted[varyingAxes.front()];
    const auto length = static_cast<std::size_t>(trace.oldSize(side));
    const bool isSingleSize = side.symbols().size() == 1;
    const bool isCount =
        varyingAxes.size() == 1 && isSingleSize && pattern.count() == length && countsFromZero(pattern);
    const bool isMask = varyingAxes.size() == 2 && isSingleSize && wanted[varyingAxes.back()].is(side) &&
                        pattern.count() == length * length && isTriangle(pattern, length);
    if (!varyingAxes.empty() && !isCount && !isMask)
        return false;

    Formulas patternDims = formulasOf(pattern.dims);
    for (const std::size_t axis : varyingAxes)
        patternDims[axis] = side;
    trace.mend(id, [=](SizeWriter& writer) {
        GraphWriter& graph = writer.graph();
        ValueId value;
        if (isMask)
            value = writeTriangle(writer, pattern, side);
        else if (isCount)
            value = ops::Cast(graph).input(positionsUpTo(writer, side)).to(pattern.type).build();
        value = value ? ops::Reshape(graph).data(value).shape(writer.list(patternDims)).build()
                      : graph.constant(pattern, "repeated");
        if (!std::ranges::equal(patternDims, full, &Formula::is))
            value = ops::Expand(graph).input(value).shape(writer.list(full)).build();
        writer.setInput(slot, value);
    });
    return true;
}

} // namespace graft
