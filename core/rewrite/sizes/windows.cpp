// Pools, padding and resizing that an exporter has fitted to the size at which it traced the model.

#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/rewiring.h"

#include <onnx/defs/attr_proto_util.h>

namespace graft {
namespace {

constexpr std::size_t firstSpatialAxis = 2;

Dims intsOf(const Node& node, const char* name, Dims otherwise) {
    return node.attribute(name) ? Dims(std::from_range, node.attribute(name)->ints()) : std::move(otherwise);
}

bool isFromPyTorch(const Model& model) {
    return model.root().proto->producer_name() == "pytorch";
}

bool hasAutoPad(const Node& node) {
    return node.attribute("auto_pad") && node.attribute("auto_pad")->s().starts_with("SAME");
}

/// Whether an earlier pool is like this one and did not cover its map, as in a net that halves its map in each stage.
bool hasOrdinaryTwin(const SizeTrace& trace, NodeId id, const Node& node) {
    const Model& model = trace.model();
    return std::ranges::any_of(model.nodes(node.graph), [&](NodeId each) {
        const Node& other = model.node(each);
        return each != id && other.is(node.opType()) &&
               intsOf(other, "kernel_shape", {}) == intsOf(node, "kernel_shape", {}) &&
               trace.oldSize(productOf(trace.dimsOf(other.input(0)))) > 0 &&
               trace.oldSize(trace.dimsOf(other.input(0)).back()) > trace.oldSize(trace.dimsOf(node.input(0)).back());
    });
}

/// Whether the map is also averaged with other windows, as a pyramid of adaptive pools does.
bool isInPyramid(const Model& model, NodeId id, const Node& node) {
    return std::ranges::any_of(model.uses(node.input(0)), [&](const Use& use) {
        const Node& other = model.node(use.node);
        return use.node != id && (other.is("GlobalAveragePool") || other.is("AveragePool"));
    });
}

void poolWholeAxes(SizeTrace& trace, NodeId id, const Node& node, const Dims& axes, std::size_t spatialRank) {
    const bool isMean = node.is("AveragePool");
    trace.applyFix(id, [=](SizeWriter& writer) {
        const ValueId data = writer.node().input(0);
        if (axes.size() == spatialRank) {
            writer.becomes(isMean ? "GlobalAveragePool" : "GlobalMaxPool", {data});
            return;
        }
        writer.becomes(isMean ? "ReduceMean" : "ReduceMax", {data});
        writer.setList("axes", 1, formulasOf(axes));
    });
}

/// An adaptive pool keeps the size of its output, so its window grows with the map.
void keepOutputSize(SizeTrace& trace, NodeId id, const Formulas& map, const Dims& kernel) {
    Dims windows;
    for (const auto& [size, window] : std::views::zip(map, kernel)) {
        const std::int64_t cells = trace.oldSize(size) / window;
        const std::int64_t now = trace.newSize(size).number().value_or(0);
        if (now == 0 || now % cells != 0) {
            trace.block({id, formatted("It was traced from a pool with {} cells to a side, which takes a fixed size "
                                       "that is a multiple of that.",
                                       cells)});
            return;
        }
        windows.push_back(now / cells);
    }
    trace.applyFix(id, [map, kernel, windows](SizeWriter& writer) {
        writer.changeNode([&](onnx::NodeProto& proto) {
            putAttribute(proto, onnx::MakeAttribute("kernel_shape", windows));
            putAttribute(proto, onnx::MakeAttribute("strides", windows));
        });
    });
    Formulas pooled = trace.dimsOf(trace.model().node(id).outputs.front());
    for (std::size_t axis = 0; axis < map.size() && pooled.size() == map.size() + firstSpatialAxis; ++axis)
        pooled[axis + firstSpatialAxis] = trace.oldSize(map[axis]) / kernel[axis];
    // In the probed copy the map has a name for its size, and only this makes the output fixed there too.
    trace.applyFix(id, [pooled](SizeWriter& writer) { writer.giveShapeInCopy(pooled); });
}

/// Inference has no formula for a size that is scaled in float32, and would lose its probe. This gives the probed copy
/// one that is true of the old size and of the new.
void keepProbesThroughScales(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    Formulas sizes = trace.dimsOf(node.outputs.front());
    const std::optional<Tensor> scales = smallConstant(trace.model(), node.input(node.inputs.size() == 2 ? 1 : 2));
    if (!scales || scales->count() != from.size() || sizes.size() != from.size())
        return;
    bool losesProbe = false;
    for (std::size_t axis = 0; axis < from.size(); ++axis) {
        if (!trace.hasProbe(from[axis]) || trace.hasProbe(sizes[axis]))
            continue;
        constexpr std::int64_t denominator = 3000;
        const auto scale = static_cast<float>(scales->numberAt(axis));
        sizes[axis] = floorDiv(from[axis] * std::llround(static_cast<double>(scale) * denominator), denominator);
        const auto holdsAt = [scale](std::optional<std::int64_t> size, std::optional<std::int64_t> scaled) {
            return !size || scaled == static_cast<std::int64_t>(static_cast<float>(*size) * scale);
        };
        if (!holdsAt(trace.oldSize(from[axis]), trace.oldSize(sizes[axis])) ||
            !holdsAt(trace.newSize(from[axis]).number(), trace.newSize(sizes[axis]).number()))
            trace.block({id, "Its scale rounds the size in a way that cannot be followed."});
        losesProbe = true;
    }
    if (losesProbe)
        trace.applyFix(id, [sizes](SizeWriter& writer) { writer.giveShapeInCopy(sizes); });
}

/// The padding before and after an axis that keeps its size but for the stride, with the odd element at the end.
std::pair<std::int64_t, std::int64_t> samePadding(std::int64_t size, std::int64_t kernel, std::int64_t stride) {
    const std::int64_t total = std::max<std::int64_t>((size - 1) / stride * stride + kernel - size, 0);
    return {total / 2, total - total / 2};
}

Dims samePads(const Dims& sizes, const Dims& kernel, const Dims& strides) {
    Dims pads(2 * sizes.size());
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        std::tie(pads[axis], pads[axis + sizes.size()]) = samePadding(sizes[axis], kernel[axis], strides[axis]);
    return pads;
}

} // namespace

Formula sizeSeenAs(const SizeTrace& trace, std::int64_t old, const Formula& source, std::int64_t axis) {
    for (const SizeSource& seen : trace.sources()) {
        const bool isRelated = trace.hasProbe(source) ? seen.size.symbols() == source.symbols() : seen.axis == axis;
        if (isRelated && trace.hasProbe(seen.size) && trace.oldSize(seen.size) == old)
            return seen.size;
    }
    return {};
}

Formula sizeBeforePooling(const SizeTrace& trace, ValueId id, std::size_t axis, std::int64_t old) {
    constexpr int farthest = 12;
    const std::size_t rank = trace.dimsOf(id).size();
    for (int step = 0; step < farthest && trace.model().producer(id); ++step) {
        const std::vector<ValueId>& inputs = trace.model().node(trace.model().producer(id)).inputs;
        const auto data =
            std::ranges::find_if(inputs, [&trace](ValueId input) { return input && trace.dependsOnData(input); });
        if (data == inputs.end())
            break;
        id = *data;
        const Formulas dims = trace.dimsOf(id);
        if (dims.size() == rank && !dims[axis].is(1))
            return trace.oldSize(dims[axis]) == old ? dims[axis] : Formula();
    }
    return {};
}

void followPadding(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas dims = trace.dimsOf(node.input(0));
    const Formulas weight = trace.dimsOf(node.input(1));
    if (dims.size() <= firstSpatialAxis || hasAutoPad(node) || node.intAttribute("ceil_mode", 0) != 0)
        return;
    const Formulas map(dims.begin() + firstSpatialAxis, dims.end());
    const Dims ones(map.size(), 1);
    const Dims kernel =
        intsOf(node, "kernel_shape", trace.oldSizes({std::from_range, weight | std::views::drop(firstSpatialAxis)}));
    const Dims strides = intsOf(node, "strides", ones);
    const Dims pads = intsOf(node, "pads", Dims(2 * map.size(), 0));
    if (kernel.size() != map.size() || strides.size() != map.size() || std::ranges::min(strides) < 1 ||
        strides == ones || intsOf(node, "dilations", ones) != ones || !trace.hasProbe(productOf(map)) ||
        !trace.isOfProbes(productOf(map)) || pads != samePads(trace.oldSizes(map), kernel, strides))
        return;
    // TensorFlow's SAME depends on the size. Only it pads more at the end than at the start, or comes from its
    // converter.
    const bool isEven = std::ranges::equal(pads | std::views::take(map.size()), pads | std::views::drop(map.size()));
    const bool isFromTensorFlow =
        trace.model().root().proto->producer_name() == "tf2onnx" && std::ranges::max(pads) > 0;
    if (isEven && !isFromTensorFlow)
        return;
    trace.applyFix(id, [map, kernel, strides](SizeWriter& writer) {
        Dims sizes;
        for (const Formula& size : map)
            sizes.push_back(writer.number(size).value_or(0));
        writer.changeNode([&](onnx::NodeProto& proto) {
            eraseAttribute(proto, "pads");
            eraseAttribute(proto, "auto_pad");
            if (std::ranges::contains(sizes, 0))
                putAttribute(proto, onnx::MakeAttribute("auto_pad", std::string("SAME_UPPER")));
            else
                putAttribute(proto, onnx::MakeAttribute("pads", samePads(sizes, kernel, strides)));
        });
    });
}

void followPool(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas dims = trace.dimsOf(node.input(0));
    const Dims kernel = intsOf(node, "kernel_shape", {});
    const Dims ones(kernel.size(), 1);
    const bool isPlain = !hasAutoPad(node) && std::ranges::max(intsOf(node, "pads", {0})) == 0 &&
                         intsOf(node, "dilations", ones) == ones;
    const bool givesIndices = node.outputs.size() > 1 && node.outputs[1] && trace.model().isUsed(node.outputs[1]);
    if (!isPlain || kernel.empty() || dims.size() != kernel.size() + firstSpatialAxis || givesIndices ||
        std::ranges::min(kernel) < 1) {
        followPadding(trace, id, node);
        return;
    }
    const Formulas map(dims.begin() + firstSpatialAxis, dims.end());
    const Dims old = trace.oldSizes(map);
    const Dims strides = intsOf(node, "strides", ones);
    if (!trace.hasProbe(productOf(map)) || strides.size() != kernel.size())
        return;

    Dims wholeAxes;
    bool leavesOthersAlone = true;
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
        if (kernel[axis] == old[axis])
            wholeAxes.push_back(static_cast<std::int64_t>(axis + firstSpatialAxis));
        else
            leavesOthersAlone = leavesOthersAlone && kernel[axis] == 1 && strides[axis] == 1;
    }
    const std::string key = formatted("{} {} on {}", node.opType(), dimsText(kernel), dimsText(old));
    if (!wholeAxes.empty() && leavesOthersAlone && std::ranges::max(kernel) > 1) {
        // A small window that steps by 2 may cover a small map by chance.
        constexpr std::int64_t largestOrdinary = 3;
        const bool mayBeOrdinary = std::ranges::max(kernel) <= largestOrdinary && std::ranges::max(strides) == 2;
        const std::string doubt =
            "Its window covered the whole map, and the model does not tell whether by design or by chance. "
            "\"set-op\" to a global pool says by design.";
        if (!mayBeOrdinary || (!hasOrdinaryTwin(trace, id, node) && trace.choose({key, id, 2, doubt}) == 1))
            poolWholeAxes(trace, id, node, wholeAxes, kernel.size());
        return;
    }
    const auto tiles = [](std::int64_t size, std::int64_t window) { return size % window == 0; };
    constexpr std::int64_t widestUsualMaximum = 4;
    const bool isWideMaximum =
        isFromPyTorch(trace.model()) && node.is("MaxPool") && std::ranges::max(kernel) > widestUsualMaximum;
    // PyTorch's older exporter gives every other average its pads, and its newer one writes both kinds alike.
    const bool isWrittenAsAdaptive = isFromPyTorch(trace.model()) && !node.attribute("pads");
    if ((node.is("AveragePool") || isWrittenAsAdaptive || isWideMaximum) && strides == kernel &&
        std::ranges::equal(old, kernel, tiles)) {
        const bool isAdaptive = isWrittenAsAdaptive || kernel == ones || isInPyramid(trace.original(), id, node);
        const bool isFromNewerExporter = isFromPyTorch(trace.model()) && node.name().starts_with("node_");
        const bool mayBeAdaptive = isWideMaximum || (isFromNewerExporter && std::ranges::max(kernel) > 2);
        const std::string doubt = "It may be an adaptive pool, and the model does not tell whether its window or its "
                                  "output keeps its size. --force keeps the window.";
        if (std::ranges::any_of(map, [&trace](const Formula& size) { return trace.changes(size); }) &&
            (isAdaptive || trace.choose({key, id, 2, mayBeAdaptive ? doubt : ""}) == 1))
            keepOutputSize(trace, id, map, kernel);
    }
}

void followResize(SizeTrace& trace, NodeId id, const Node& node) {
    const Formulas from = trace.dimsOf(node.input(0));
    const Formulas given = trace.elementsIn(node.input(3));
    const Dims axes = intsOf(node, "axes", {std::from_range, std::views::iota(std::int64_t{0}, std::ssize(from))});
    if (!node.input(3))
        keepProbesThroughScales(trace, id, node);
    if (given.size() != axes.size() || !trace.dependsOnData(node.input(0)))
        return;
    Formulas followed(given.size());
    Formulas fixed(given.size());
    bool isDoubtful = false;
    bool scales = false;
    for (std::size_t k = 0; k < axes.size(); ++k) {
        const std::optional<std::size_t> axis = axisIndex(axes[k], from.size());
        const std::int64_t size = given[k].number().value_or(0);
        if (!axis || size <= 0)
            continue;
        const Formula& source = from[*axis];
        const std::int64_t old = trace.oldSize(source);
        scales = scales || old != size;
        if (old == size && trace.hasProbe(source)) {
            followed[k] = source;
            fixed[k] = *axis == 0 ? source : Formula();
        } else if (trace.hasProbe(source) || (old < size && source.number())) {
            // It goes to the size of a map that came before, or by a whole factor. Any other size is meant as it is.
            if (source.is(1))
                followed[k] = sizeBeforePooling(trace, node.input(0), *axis, size);
            if (!followed[k].isKnown())
                followed[k] = sizeSeenAs(trace, size, source, static_cast<std::int64_t>(*axis));
            if (followed[k].isKnown() || !trace.hasProbe(source) || old <= 0)
                continue;
            if (size % old == 0)
                followed[k] = source * (size / old);
            else if (old % size == 0)
                followed[k] = floorDiv(source, old / size);
            // PyTorch writes a factor as scales, so its sizes may well be meant as they are.
            isDoubtful = isDoubtful || old % size == 0 || (size % old == 0 && isFromPyTorch(trace.model()));
        }
    }
    const auto changesMap = [&trace](const Formula& size) { return trace.hasProbe(size) && !trace.hasBatch(size); };
    const bool isOnInput = !trace.model().producer(node.input(0));
    std::size_t option = 0;
    if (std::ranges::any_of(followed, changesMap)) {
        const std::string doubt = formatted(
            "It resizes to a constant size, and the model does not tell whether that should follow the input. "
            "\"set-const {} sizes …\" and --force set it.",
            nodeReference(trace.model(), id));
        option =
            trace.choose({formatted("Resize {}", id.index), id, 2, isDoubtful || (!scales && isOnInput) ? doubt : ""});
    }
    const Formulas sizes = option == 0 ? followed : fixed;
    if (std::ranges::any_of(sizes, &Formula::isKnown))
        trace.applyFix(id, [sizes](SizeWriter& writer) { writer.setList("sizes", 3, sizes); });
}

} // namespace graft
