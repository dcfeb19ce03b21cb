// Places, lengths and counts along an axis that an exporter has written as numbers.

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/constants.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {
namespace {

/// How exporters say "to the very end". It fits the lists of int32 too.
constexpr std::int64_t endOfAxis = INT32_MAX;

/// Where a place along an axis of `size` goes, if it was the end of the axis or of a part that was joined into it.
Formula movedBorder(const SizeTrace& trace, const Formula& size, std::int64_t place) {
    if (place == trace.oldSize(size))
        return endOfAxis;
    for (const Merge& sum : trace.sums) {
        Formula border = 0;
        for (std::size_t part = 0; sum.size.is(size) && part < sum.factors.size(); ++part) {
            border = border + sum.factors[part];
            if (trace.oldSize(border) == place)
                return border;
        }
    }
    return place;
}

/// Whether a part of a fixed size that was joined into the axis ends there.
bool isBorder(const SizeTrace& trace, const Formula& size, std::int64_t place) {
    for (const Merge& sum : trace.sums) {
        Formula border = 0;
        for (std::size_t part = 0; sum.size.is(size) && part < sum.factors.size(); ++part) {
            border = border + sum.factors[part];
            if (border.is(place))
                return true;
        }
    }
    return false;
}

/// A Slice from the start that ended at an earlier size takes back what was added to the axis since, such as padding.
Formula sizeCroppedTo(const SizeTrace& trace, const Formula& size, std::int64_t end) {
    for (const SizeSource& seen : trace.sources()) {
        const bool isMoreThanHalf = 2 * end > trace.oldSize(size);
        if (isMoreThanHalf && seen.size.symbols() == size.symbols() && trace.oldSize(seen.size) == end)
            return seen.size;
    }
    return end;
}

/// A place along an axis that is no border of anything. Near the start it stays, and within three of the end it moves
/// with the end. In the second half it may count from either, or be the middle, which blocks the trace.
std::int64_t movedPlace(SizeTrace& trace, NodeId id, const Formula& size, std::int64_t place) {
    constexpr std::int64_t nearEnd = 3;
    const std::int64_t old = trace.oldSize(size);
    if (trace.hasBatch(size) || !trace.changes(size) || place <= 1 || place >= old || 2 * place < old - 1)
        return place;
    if (place == old - 1 || (old - place <= nearEnd && old > 3 * nearEnd))
        return place - old;
    trace.block({id, formatted("It takes place {} of {}, and the model does not tell whether that moves with the size. "
                               "\"set-const {} …\" with a negative place counts from the end, and --force keeps it.",
                               place, old, nodeReference(trace.model(), id))});
    return place;
}

/// What was pooled is spread over a map again. This is the size of that map, or unknown if the axis stays as it is.
Formula sizeSpreadTo(SizeTrace& trace, NodeId id, std::size_t axis, std::int64_t old) {
    Formula size = sizeBeforePooling(trace, trace.model().node(id).input(0), axis, old);
    std::string doubt;
    for (const SizeSource& seen : trace.sources()) {
        if (size.isKnown() || !trace.isOfProbes(seen.size) || trace.oldSize(seen.size) != old ||
            !trace.changes(seen.size))
            continue;
        size = seen.size;
        doubt = formatted("It repeats its input {} times, and the model does not tell whether that is the size which "
                          "changes. \"set-const {} 1 …\" and --force set it.",
                          old, nodeReference(trace.model(), id));
    }
    if (!trace.hasProbe(size) || trace.hasBatch(size))
        return {};
    return trace.choose({"spread to " + size.text(), id, 2, doubt}) == 0 ? size : Formula();
}

/// An input size from 16 up that the number was, or was the inverse of. Unknown if there is none.
Formula inputSizeLike(const SizeTrace& trace, double number) {
    constexpr std::int64_t minTelling = 16;
    for (const auto& [name, probe] : trace.probes()) {
        const auto size = static_cast<double>(probe.oldSize);
        if (!probe.isBatch && probe.oldSize >= minTelling && (number == size || std::abs(number * size - 1) < 1e-6))
            return Formula::symbol(name);
    }
    return {};
}

/// The size of an extended grid by which the node divides with that number, to scale positions. 0 if there is none.
std::int64_t gridSizeDividedBy(const SizeTrace& trace, const Node& node, double number) {
    if (!node.is("Div") && !node.is("Mul"))
        return 0;
    const double divisor = node.is("Div") ? number : 1 / number;
    for (const Formula& size : trace.gridSizes) {
        const auto old = static_cast<double>(trace.oldSize(size));
        for (const double length : {old, old - 1, old / 2, (old - 1) / 2})
            if (trace.hasProbe(size) && trace.changes(size) && length > 2 && std::abs(divisor - length) < 1e-3)
                return trace.oldSize(size);
    }
    return 0;
}

/// Whether the last axis could hold the coordinates of a point or a box.
bool mayHoldCoordinates(const SizeTrace& trace, ValueId id) {
    constexpr std::int64_t maxCoordinates = 8;
    const Formulas dims = trace.dimsOf(id);
    return !dims.empty() && trace.oldSize(dims.back()) <= maxCoordinates;
}

/// Whether the value is a sum of a grid and something else, or only a few nodes away from one.
bool isNearGrid(const SizeTrace& trace, ValueId id, int steps) {
    const NodeId producer = trace.model().producer(id);
    if (!producer || steps == 0)
        return false;
    if (!trace.dependsOnData(id))
        return trace.hasProbe(id);
    const Node& node = trace.model().node(producer);
    return !node.isWide() && !node.is("MatMul") && !node.is("Conv") &&
           std::ranges::any_of(node.inputs,
                               [&](ValueId input) { return input && isNearGrid(trace, input, steps - 1); });
}

/// How many elements a ReduceSum that makes the value has added up in each. Unknown for any other value.
Formula countOfSum(const SizeTrace& trace, ValueId id) {
    const NodeId producer = trace.model().producer(id);
    if (!producer || !trace.model().node(producer).is("ReduceSum"))
        return {};
    const Node& sum = trace.model().node(producer);
    const Formulas dims = trace.dimsOf(sum.input(0));
    Formula count = 1;
    for (const std::int64_t axis : reducedAxes(trace, sum).value_or(Dims()))
        count = count * dims[axis];
    return count;
}

} // namespace

std::optional<Dims> listOf(const SizeTrace& trace, const Node& node, const char* attribute, std::size_t slot,
                           Dims otherwise) {
    if (node.attribute(attribute))
        return Dims(std::from_range, node.attribute(attribute)->ints());
    if (!node.input(slot))
        return otherwise;
    const Formulas elements = trace.elementsIn(node.input(slot));
    return elements.empty() ? constantInts(trace.model(), node.input(slot)) : numbersOf(elements);
}

std::optional<Dims> reducedAxes(const SizeTrace& trace, const Node& node) {
    const std::int64_t rank = std::ssize(trace.dimsOf(node.input(0)));
    std::optional<Dims> axes = listOf(trace, node, "axes", 1);
    if (!axes || std::ranges::any_of(*axes, [rank](std::int64_t axis) { return !axisIndex(axis, rank); }))
        return std::nullopt;
    if (axes->empty() && node.intAttribute("noop_with_empty_axes", 0) == 0)
        return Dims(std::from_range, std::views::iota(std::int64_t{0}, rank));
    for (std::int64_t& axis : *axes)
        axis += axis < 0 ? rank : 0;
    return axes;
}

void followSlice(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    const std::optional<Dims> starts = listOf(trace, node, "starts", 1);
    const std::optional<Dims> ends = listOf(trace, node, "ends", 2);
    if (!starts || !ends || starts->size() != ends->size())
        return;
    const Dims axes =
        listOf(trace, node, "axes", 3, {std::from_range, std::views::iota(std::int64_t{0}, std::ssize(*ends))})
            .value_or(Dims());
    const Dims steps = listOf(trace, node, "steps", 4, Dims(ends->size(), 1)).value_or(Dims());
    Formulas newStarts = formulasOf(*starts);
    Formulas newEnds = formulasOf(*ends);
    for (auto&& [axis, step, start, end] : std::views::zip(axes, steps, newStarts, newEnds)) {
        const std::optional<std::size_t> index = axisIndex(axis, from.size());
        const Formula size = index ? from[*index] : Formula();
        const std::int64_t first = start.number().value_or(0);
        const std::int64_t last = end.number().value_or(0);
        const std::int64_t old = trace.oldSize(size);
        const auto wasSide = [&trace, step](const Formula& factor) {
            return trace.hasProbe(factor) && step > 2 && std::abs(step - trace.oldSize(factor)) <= 1;
        };
        const Formulas factors = factorsOf(trace, size, trace.mergesOf(node.input(0)));
        if (factors.size() > 1 && std::ranges::any_of(factors, wasSide) && !trace.hasBatch(size))
            trace.block({id, formatted("Its step, {}, follows from the old size. \"set-const {} steps …\" changes it.",
                                       step, nodeReference(trace.model(), id))});
        constexpr std::int64_t shortestWithMiddle = 8;
        if (trace.hasProbe(size) && old >= shortestWithMiddle && old % 2 == 0 &&
            (first == -old / 2 || last == -old / 2))
            movedPlace(trace, id, size, old / 2);
        if (!trace.hasProbe(size) || step < 0 || first < 0 || last <= 0 || (old == 1 && !trace.hasBatch(size)))
            continue;
        const bool reachesEnd = last >= old;
        if (last < endOfAxis)
            end = movedBorder(trace, size, std::min(last, old));
        if (first > 0)
            start = movedBorder(trace, size, first);
        if (!reachesEnd && first == 0 && end.is(last))
            end = sizeCroppedTo(trace, size, last);
        if (start.is(first) && !isBorder(trace, size, first))
            start = movedPlace(trace, id, size, first);
        if (end.is(last) && !isBorder(trace, size, last))
            end = movedPlace(trace, id, size, last);
    }
    if (numbersOf(newStarts) != starts)
        trace.applyFix(id, [newStarts](SizeWriter& writer) { writer.setList("starts", 1, newStarts); });
    if (numbersOf(newEnds) != ends)
        trace.applyFix(id, [newEnds](SizeWriter& writer) { writer.setList("ends", 2, newEnds); });
}

void followSplit(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    const std::optional<std::size_t> axis = axisIndex(node.intAttribute("axis", 0), from.size());
    const Dims parts = listOf(trace, node, "split", 1).value_or(Dims());
    if (!axis || parts.empty() || !trace.hasProbe(from[*axis]))
        return;
    Formulas sizes;
    for (const Merge& sum : trace.sums)
        if (sum.size.is(from[*axis]) && trace.oldSizes(sum.factors) == parts)
            sizes = sum.factors;
    const bool isEven = std::ranges::count(parts, parts.front()) == std::ssize(parts);
    if (sizes.empty() && isEven && parts.front() > 1)
        sizes.assign(parts.size(), floorDiv(from[*axis], std::ssize(parts)));
    if (!sizes.empty())
        trace.applyFix(id, [sizes](SizeWriter& writer) { writer.setList("split", 1, sizes); });
}

void followGather(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    const std::optional<std::size_t> axis = axisIndex(node.intAttribute("axis", 0), from.size());
    const std::optional<Tensor> indices = smallConstant(trace.model(), node.input(1), 1 << 20);
    if (!axis || !indices || !trace.hasProbe(from[*axis]))
        return;
    const Formula& size = from[*axis];
    const std::int64_t old = trace.oldSize(size);
    if (trace.hasFreeBatch(size) && old == 1 && indices->dims.empty()) {
        followReshape(trace, id, node);
    } else if (trace.hasBatch(size)) {
        return;
    } else if (indices->count() == 1) {
        const auto isGather = [&trace](const Use& use) { return trace.model().node(use.node).is("Gather"); };
        const auto place = static_cast<std::int64_t>(indices->numberAt(0));
        if (old > 2 && trace.changes(size) && std::ranges::count_if(trace.model().uses(node.input(0)), isGather) >= old)
            trace.block({id, formatted("It is one step of a loop that was unrolled for a size of {}.", old)});
        if (const std::int64_t moved = movedPlace(trace, id, size, place); moved != place) {
            const Tensor index = filledTensor(scalarTensor(indices->type, static_cast<double>(moved)), indices->dims);
            trace.applyFix(
                id, [index](SizeWriter& writer) { writer.setInput(1, writer.graph().constant(index, "index")); });
        }
    }
}

void followExpand(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    const Formulas given = trace.elementsIn(node.input(1));
    // It changed nothing, and now finds the batch on another axis than its target has it.
    if (node.is("Expand") && trace.hasFreeBatch(productOf(from)) && productOf(from).is(productOf(given)) &&
        trace.oldSizes(from) == trace.oldSizes(given) && !std::ranges::equal(from, given, &Formula::is)) {
        trace.applyFix(id, [](SizeWriter& writer) { writer.becomes("Reshape", writer.node().inputs); });
        return;
    }
    Formulas sizes(given.size());
    for (auto&& [own, asked, size] :
         std::views::zip(from | std::views::reverse, given | std::views::reverse, sizes | std::views::reverse))
        if (node.is("Expand") && trace.hasProbe(own) && asked.is(trace.oldSize(own)) && !asked.is(1))
            size = 1;
    for (std::size_t axis = 1; axis < from.size() && from.size() == given.size(); ++axis)
        if (from[axis].is(1) && given[axis].number() > 1 && trace.dependsOnData(node.input(0)))
            sizes[axis] = sizeSpreadTo(trace, id, axis, trace.oldSize(given[axis]));
    if (std::ranges::any_of(sizes, &Formula::isKnown))
        trace.applyFix(id, [sizes](SizeWriter& writer) { writer.setList("shape", 1, sizes); });
}

void followScalar(SizeTrace& trace, NodeId id, const Node& node) {
    for (const auto& [slot, input] : std::views::enumerate(node.inputs)) {
        constexpr std::size_t cornersOfBox = 4;
        const std::optional<Tensor> constant = smallConstant(trace.model(), input, cornersOfBox);
        const ValueId data = node.input(slot == 0 ? 1 : 0);
        if (!constant || elementType(constant->type).kind != ElementType::Kind::Float || !data ||
            !trace.dependsOnData(data))
            continue;
        const Formula count = constant->count() == 1 ? countOfSum(trace, data) : Formula();
        const auto old = static_cast<double>(trace.oldSize(count));
        const bool isMean = trace.hasProbe(count) && old > 1 &&
                            (node.is("Div") ? slot == 1 && constant->numberAt(0) == old
                                            : node.is("Mul") && std::abs(constant->numberAt(0) * old - 1) < 1e-6);
        if (isMean && std::ssize(constant->dims) <= std::ssize(trace.dimsOf(data))) {
            trace.applyFix(id, [count, slot, type = constant->type](SizeWriter& writer) {
                writer.becomes("Div", {writer.node().input(slot == 0 ? 1 : 0), writer.scalar(count, type)});
            });
            return;
        }
        // Boxes are scaled by the side of the picture, or clipped to it. A picture itself may be scaled by such a
        // number by chance.
        for (const double number : numbersIn(*constant)) {
            const Formula size = inputSizeLike(trace, number);
            const auto isSize = [&size](const Formula& own) { return own.is(size); };
            const Formulas dims = trace.dimsOf(data);
            const bool scalesBoxes = size.isKnown() && trace.changes(size) && std::ranges::none_of(dims, isSize) &&
                                     mayHoldCoordinates(trace, data);
            constexpr int farthestGrid = 8;
            const std::int64_t held = scalesBoxes ? trace.oldSize(size) : gridSizeDividedBy(trace, node, number);
            if (scalesBoxes || (held > 0 && isNearGrid(trace, data, farthestGrid)))
                trace.block(
                    {id, formatted("Its constant \"{}\" holds the old size, {}. \"set-const {} {} …\" changes it.",
                                   trace.model().value(input).name, held, nodeReference(trace.model(), id), slot)});
        }
    }
}

} // namespace graft
