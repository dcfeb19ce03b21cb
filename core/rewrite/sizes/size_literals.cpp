// An exporter writes what the model worked out from a size as a plain number: a divisor, a bound, an index. Nothing
// fails at another size, and the result is wrong. These rules find such numbers.

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/constants.h"
#include "core/tensor/number_text.h"
#include "core/tensor/tensor_math.h"

#include <cmath>
#include <numbers>

namespace graft {
namespace {

/// The sizes of the tensors from which a value has just been computed.
struct NearbySizes {
    NearbySizes(const SizeTrace& trace, ValueId id) {
        constexpr int farthest = 5;
        constexpr std::size_t maxValues = 16;
        std::vector<std::pair<ValueId, int>> values{{id, 0}};
        for (std::size_t next = 0; next < values.size() && next < maxValues; ++next) {
            const auto [value, distance] = values[next];
            add(trace, trace.dimsOf(value));
            const NodeId producer = trace.model().producer(value);
            if (!producer || distance == farthest || trace.model().node(producer).is("Conv"))
                continue;
            for (const ValueId input : trace.model().node(producer).inputs | std::views::take(3))
                if (input && trace.dependsOnData(input))
                    values.emplace_back(input, distance + 1);
        }
    }

    /// Each size, and the count of the elements from each axis on.
    void add(const SizeTrace& trace, const Formulas& dims) {
        Formula count = 1;
        for (const Formula& size : dims | std::views::reverse) {
            count = count * size;
            if (size.number())
                fixed.insert(trace.oldSize(size));
            for (const Formula& each : {size, count})
                if (trace.hasProbe(each) && trace.isOfProbes(each) && !trace.hasBatch(each) && trace.changes(each))
                    changing.insert(trace.oldSize(each));
        }
    }

    /// As they were.
    std::set<std::int64_t> changing;
    std::set<std::int64_t> fixed;
};

bool isAbout(double number, double other) {
    return std::abs(number - other) <= 1e-5 * std::abs(other);
}

bool isOrInverts(double number, std::initializer_list<double> others) {
    return std::ranges::any_of(others,
                               [number](double other) { return isAbout(number, other) || isAbout(number * other, 1); });
}

/// Whether activations, the scaling of pixels or the scaling of attention explain the number.
bool hasOtherReason(double number, const NearbySizes& sizes, bool isOnWholeMap) {
    const auto isRoot = [number](std::int64_t size) {
        const auto length = static_cast<double>(size);
        return isOrInverts(number, {std::sqrt(length), std::sqrt(std::sqrt(length))});
    };
    return isOrInverts(number, {1, 2, 3, 6, std::numbers::sqrt2}) || (isOnWholeMap && isOrInverts(number, {255})) ||
           std::ranges::any_of(sizes.fixed, isRoot);
}

bool followsFrom(const Node& node, double number, std::int64_t size) {
    const auto count = static_cast<double>(size);
    if (node.is("Add") || node.is("Sub"))
        return isAbout(number, std::log(count));
    if (!node.is("Mul") && !node.is("Div"))
        return number == count || number == count - 1;
    // Detectors multiply by a whole stride, which is often the size of some map too.
    if (node.is("Mul") && number == std::floor(number))
        return false;
    return isOrInverts(number, {count, count - 1, count / (count - 1), std::sqrt(count)});
}

} // namespace

void refuseNumbersMadeOfSizes(SizeTrace& trace, NodeId id, const Node& node) {
    constexpr std::int64_t minTellingSize = 4;
    constexpr std::size_t maxNumbers = 4;
    const auto data =
        std::ranges::find_if(node.inputs, [&trace](ValueId input) { return input && trace.dependsOnData(input); });
    for (const auto& [slot, input] : std::views::enumerate(node.inputs)) {
        const std::optional<Tensor> constant = smallConstant(trace.model(), input, maxNumbers);
        if (!constant || data == node.inputs.end() || !elementType(constant->type).isReal())
            continue;
        const NearbySizes sizes(trace, *data);
        const bool isOnWholeMap = trace.hasProbe(*data);
        for (const double number : numbersIn(*constant))
            for (const std::int64_t size : sizes.changing)
                if (size >= minTellingSize && followsFrom(node, std::abs(number), size) &&
                    !hasOtherReason(std::abs(number), sizes, isOnWholeMap))
                    trace.block(
                        {id, formatted("Its constant \"{}\", {}, follows from the old size, {}. \"set-const {} {} …\" "
                                       "changes it.",
                                       trace.model().value(input).name, briefNumber(number), size,
                                       nodeReference(trace.model(), id), slot)});
    }
}

void refuseFixedIndices(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    const ValueId indices = node.input(1);
    const std::optional<Dims> dims = numbersOf(trace.dimsOf(indices));
    if (!dims || elementCount(*dims) <= 2 || trace.dependsOnData(indices))
        return;
    const bool isOnManyAxes = node.opType().ends_with("ND");
    const std::size_t first = axisIndex(node.intAttribute("axis", 0), from.size()).value_or(0);
    const std::int64_t indexedAxes = isOnManyAxes ? dims->back() : 1;
    for (const Formula& size : from | std::views::drop(first) | std::views::take(indexedAxes))
        if (trace.hasProbe(size) && !trace.hasBatch(size) && trace.changes(size))
            trace.block(
                {id, formatted("It picks places that were worked out for a size of {}. \"set-const {} 1 …\" and "
                               "--force set others.",
                               trace.oldSize(size), nodeReference(trace.model(), id))});
}

void refuseFixedGrid(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas map = trace.dimsOf(node.input(0));
    const Formulas grid = trace.dimsOf(node.input(1));
    for (const auto& [size, points] : std::views::zip(map | std::views::drop(2), grid | std::views::drop(1)))
        if (trace.hasProbe(size) && trace.changes(size) && points.is(trace.oldSize(size)))
            trace.block(
                {id, formatted("Its grid has the old size, {}. {}", trace.oldSize(size), constantToChange(trace, id))});
}

void followLength(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    const bool isSort = node.is("TopK");
    std::int64_t usualAxis = -1;
    if (!isSort) {
        // From opset 20 on, DFT takes its axis as an input, with another default.
        const std::int64_t ofOpset = opsetOf(trace.model(), node.graph, "") < 20 ? 1 : -2;
        usualAxis = listOf(trace, node, "", 2, {ofOpset}).value_or(Dims{1}).front();
    }
    const std::optional<std::size_t> axis = axisIndex(node.intAttribute("axis", usualAxis), from.size());
    const Formulas length = trace.elementsIn(node.input(1));
    if (!axis || !trace.hasProbe(from[*axis]) || trace.oldSize(from[*axis]) == 1 || length.size() != 1 ||
        !length.front().is(trace.oldSize(from[*axis])))
        return;
    trace.applyFix(id, [isSort, size = from[*axis]](SizeWriter& writer) {
        writer.setInput(1, isSort ? writer.list({size}) : writer.scalar(size, dtype::int64));
    });
}

void followMapSize(SizeTrace& trace, NodeId id, const Node& node) {
    const std::size_t slot = node.is("MaxUnpool") ? 2 : 1;
    const std::int64_t firstAxis = node.is("Col2Im") ? 2 : 0;
    const Formulas given = trace.elementsIn(node.input(slot));
    Formulas sizes(given.size());
    for (const auto& [place, size] : std::views::enumerate(given))
        if (size.number() && firstAxis + place >= 2)
            sizes[place] = sizeSeenAs(trace, trace.oldSize(size), 1, firstAxis + place);
    if (std::ranges::any_of(sizes, &Formula::isKnown))
        trace.applyFix(id, [slot, sizes](SizeWriter& writer) { writer.setList("", slot, sizes); });
}

} // namespace graft
