// Output shapes as formulas, for the ops whose rules in libonnx know only numbers.

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/infer/rules/einsum.h"
#include "core/infer/rules/element_arithmetic.h"
#include "core/model/type_text.h"

#include <cmath>

namespace graft {
namespace {

/// Each is given the shape of the first input, and gives no shapes if it cannot tell.
using Rule = std::vector<Formulas> (*)(const SymbolicNode&, const Formulas&);

std::vector<Formulas> elementwise(const SymbolicNode& node, const Formulas& first) {
    Formulas shape = first;
    // Before opset 7 the second input was fitted to the first in another way.
    for (std::size_t slot = 1; slot < node.inputCount() && node.version() >= 7; ++slot) {
        const std::optional<Formulas> other = node.shape(slot);
        if (!other)
            return {};
        shape = broadcast(std::move(shape), *other);
    }
    return {shape};
}

std::vector<Formulas> matMul(const SymbolicNode& node, const Formulas& a) {
    const std::optional<Formulas> b = node.shape(node.op() == "QLinearMatMul" ? 3 : 1);
    if (!b || a.size() < 2 || b->size() < 2)
        return {};
    Formulas shape = broadcast({a.begin(), a.end() - 2}, {b->begin(), b->end() - 2});
    shape.append_range(std::array{a[a.size() - 2], b->back()});
    return {shape};
}

std::vector<Formulas> expand(const SymbolicNode& node, const Formulas& input) {
    const std::optional<Formulas> target = node.elements(1);
    return target ? std::vector<Formulas>{broadcast(input, *target)} : std::vector<Formulas>();
}

std::vector<Formulas> constantOfShape(const SymbolicNode& node, const Formulas&) {
    return node.elements(0)
        .transform([](const Formulas& shape) { return std::vector<Formulas>{shape}; })
        .value_or(std::vector<Formulas>());
}

/// The input's rank may be unknown here.
std::vector<Formulas> reshape(const SymbolicNode& node) {
    const std::optional<Formulas> input = node.shape(0);
    Formulas shape = node.list("shape", 1).value_or(Formulas());
    if (shape.empty())
        return {};
    std::optional<std::size_t> rest;
    Formulas left = input.value_or(Formulas(1));
    Formulas taken;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis].number() == 0 && node.integer("allowzero", 0) == 0) {
            shape[axis] = input && axis < input->size() ? std::exchange(left[axis], 1) : Formula();
        } else if (shape[axis].number() == -1) {
            rest = axis;
        } else {
            taken.push_back(shape[axis]);
        }
    }
    const Formula have = productOf(left);
    const Formula need = productOf(taken);
    if (rest)
        shape[*rest] = floorDiv(have, need);
    // A copied dimension may be 0, and then anything fits; but a graph that runs only on empty tensors is no use.
    const Condition fits{rest ? Condition::Kind::Multiple : Condition::Kind::Equal, have, need};
    if (!productOf(input.value_or(Formulas())).is(0) && !node.need(fits) && !isOpaque(fits.text()))
        throw Conflict(formatted("The target shape does not fit the input's {} elements.",
                                 productOf(input.value_or(Formulas())).text()),
                       {{0, Side::Part::Shape}, {1, Side::Part::Shape}});
    return {shape};
}

std::vector<Formulas> flatten(const SymbolicNode& node, const Formulas& input) {
    const std::int64_t axis = node.integer("axis", 1);
    const std::optional<std::size_t> split = axis == std::ssize(input) ? input.size() : axisIndex(axis, input.size());
    if (!split)
        return {};
    return {{productOf(std::span(input).first(*split)), productOf(std::span(input).subspan(*split))}};
}

std::vector<Formulas> concat(const SymbolicNode& node, const Formulas& first) {
    Formulas shape = first;
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", 1), shape.size());
    for (std::size_t slot = 1; axis && slot < node.inputCount(); ++slot) {
        const Formulas other = node.shape(slot).value_or(Formulas(shape.size()));
        if (other.size() != shape.size())
            return {};
        for (std::size_t i = 0; i < shape.size(); ++i) {
            if (i == *axis)
                shape[i] = shape[i] + other[i];
            else if (!shape[i].isKnown())
                shape[i] = other[i];
        }
    }
    return axis ? std::vector<Formulas>{shape} : std::vector<Formulas>();
}

std::vector<Formulas> split(const SymbolicNode& node, const Formulas& input) {
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", 0), input.size());
    if (!axis)
        return {};
    const auto parts = static_cast<std::int64_t>(node.outputCount());
    Formulas even(node.outputCount(),
                  node.version() < 18 ? floorDiv(input[*axis], parts) : ceilDiv(input[*axis], parts));
    if (node.version() >= 18)
        even.back() = input[*axis] - even.front() * (parts - 1);
    const Formulas sizes = node.list("split", 1, even).value_or(Formulas(node.outputCount()));
    node.need({Condition::Kind::Equal, input[*axis], sumOf(sizes)}, {0, Side::Part::Dimension, *axis});
    std::vector<Formulas> shapes;
    for (const Formula& size : sizes)
        shapes.emplace_back(input)[*axis] = size;
    return shapes;
}

std::vector<Formulas> slice(const SymbolicNode& node, const Formulas& input) {
    const auto runs = sliceRuns(node, input);
    if (!runs)
        return {};
    return {*runs | std::views::transform(&SliceRun::count) | std::ranges::to<Formulas>()};
}

std::vector<Formulas> tile(const SymbolicNode& node, const Formulas& input) {
    Formulas shape = node.elements(1).value_or(Formulas());
    if (shape.size() != input.size() || node.version() < 6)
        return {};
    std::ranges::transform(shape, input, shape.begin(), std::multiplies());
    return {shape};
}

Formulas allAxes(std::size_t rank) {
    return std::views::iota(std::int64_t{0}, static_cast<std::int64_t>(rank)) | std::ranges::to<Formulas>();
}

/// As indexes from 0. None if any is unknown or out of range.
std::optional<std::vector<std::size_t>> axesOf(const std::optional<Formulas>& axes, std::size_t rank) {
    const std::optional<Dims> numbers = numbersOf(axes);
    if (!numbers)
        return std::nullopt;
    std::vector<std::size_t> indexes;
    for (const std::int64_t axis : *numbers)
        indexes.push_back(axisIndex(axis, rank).value_or(rank));
    return std::ranges::contains(indexes, rank) ? std::nullopt : std::optional(indexes);
}

std::vector<Formulas> pad(const SymbolicNode& node, const Formulas& input) {
    const std::optional<Formulas> pads = node.list("pads", 1);
    const auto axes = axesOf(node.list("axes", 3, allAxes(input.size())), input.size());
    if (!pads || !axes || pads->size() != 2 * axes->size())
        return {};
    Formulas shape = input;
    const bool reflects = node.text("mode", "") == "reflect";
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const std::size_t axis = (*axes)[i];
        shape[axis] = input[axis] + (*pads)[i] + (*pads)[i + axes->size()];
        // The runtime mirrors only once, and does not repeat the element at the edge.
        if (const auto widest = maxOf((*pads)[i], (*pads)[i + axes->size()]).number().value_or(0);
            reflects && widest > 0)
            node.need({Condition::Kind::AtMost, widest + 1, input[axis]}, {0, Side::Part::Dimension, axis});
    }
    return {shape};
}

std::vector<Formulas> range(const SymbolicNode& node, const Formulas&) {
    const auto scalar = std::bind_front(&SymbolicNode::scalar, &node);
    const std::int64_t step = scalar(2).number().value_or(0);
    const Formula direction = step > 0 ? 1 : -1;
    return {{maxOf(ceilDiv((scalar(1) - scalar(0)) * direction, direction * step), 0)}};
}

std::vector<Formulas> topK(const SymbolicNode& node, const Formulas& input) {
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", -1), input.size());
    const std::optional<Formulas> k = node.elements(1);
    if (!axis || !k || k->size() != 1)
        return {};
    Formulas shape = input;
    shape[*axis] = k->front();
    node.need({Condition::Kind::AtMost, k->front(), input[*axis]}, {0, Side::Part::Dimension, *axis});
    return {shape, shape};
}

/// Conv, ConvTranspose and the pools. libonnx has the batch and the channels.
std::vector<Formulas> windowed(const SymbolicNode& node, const Formulas& input) {
    const Formulas weight = node.shape(node.op() == "QLinearConv" ? 3 : 1).value_or(Formulas());
    if (input.size() < 3)
        return {};
    if (Formulas asked = formulasOf(node.integers("output_shape")); node.attribute("output_shape")) {
        if (asked.size() != input.size() - 2 || weight.size() < 2)
            return {};
        asked.insert(asked.begin(), {input[0], weight[1] * node.integer("group", 1)});
        return {asked};
    }
    const std::size_t rank = input.size() - 2;
    const Formulas kernel = node.attribute("kernel_shape") || weight.size() < 2
                                ? formulasOf(node.integers("kernel_shape"))
                                : Formulas(weight.begin() + 2, weight.end());
    const Dims strides = node.integers("strides", Dims(rank, 1));
    const Dims dilations = node.integers("dilations", Dims(rank, 1));
    const Dims extra = node.integers("output_padding", Dims(rank, 0));
    const Dims pads = node.integers("pads", Dims(2 * rank, 0));
    if (kernel.size() != rank || strides.size() != rank || dilations.size() != rank || extra.size() != rank ||
        pads.size() != 2 * rank)
        return {};
    const bool keepsSize = node.text("auto_pad", "").starts_with("SAME");
    Formulas shape(2);
    for (std::size_t i = 0; i < rank; ++i) {
        const Formula& size = input[i + 2];
        const Formula reach = (kernel[i] - 1) * dilations[i] + 1;
        const Formula room = size + pads[i] + pads[i + rank] - reach;
        const bool isPool = node.op().ends_with("Pool");
        const bool roundsDown = node.op() != "ConvTranspose" && !keepsSize && node.integer("ceil_mode", 0) == 0;
        // A pool's division rounds towards zero, so a window that overhangs by less than a stride still gives one
        // result.
        const bool overhangs = isPool && roundsDown && room.number() < 0 && room.number() > -strides[i];
        if (roundsDown && !overhangs)
            node.need({Condition::Kind::AtMost, size - room, size}, {0, Side::Part::Dimension, i + 2});
        if (overhangs)
            shape.emplace_back(1);
        else if (node.op() == "ConvTranspose")
            shape.push_back(keepsSize ? minOf(size * strides[i], (size - 1) * strides[i] + extra[i] + reach)
                                      : (size - 1) * strides[i] + extra[i] + reach - pads[i] - pads[i + rank]);
        else if (keepsSize || node.integer("ceil_mode", 0) == 0)
            shape.push_back(keepsSize ? ceilDiv(size, strides[i]) : floorDiv(room, strides[i]) + 1);
        else // A last window that would start in the padding is dropped.
            shape.push_back(minOf(ceilDiv(room, strides[i]) + 1, ceilDiv(size + pads[i], strides[i])));
    }
    return {shape, shape};
}

/// Only by fractions that a float holds exactly, where the runtime's rounding cannot differ from ours.
Formula scaled(const Formula& size, const Element& scale) {
    // The runtime multiplies in float32, where 10 times 0.7 is 7.
    if (const std::optional<std::int64_t> number = size.number(); number && scale.real && std::abs(*scale.real) < 1e9)
        return castElement(Element::ofReal(static_cast<float>(*number) * static_cast<float>(*scale.real)), dtype::int64)
            .whole();
    return scale.isExact() ? floorDiv(size * scale.numerator, scale.denominator) : Formula();
}

std::vector<Formulas> resize(const SymbolicNode& node, const Formulas& input) {
    const auto axes =
        axesOf(node.attribute("axes") ? formulasOf(node.integers("axes")) : allAxes(input.size()), input.size());
    const Formulas sizes = node.elements(3).value_or(Formulas());
    Elements scales = node.contents(node.op() == "Resize" && node.version() >= 11 ? 2 : 1).value_or(Elements());
    if (const onnx::AttributeProto* old = node.attribute("scales"))
        scales = old->floats() | std::views::transform(Element::ofReal) | std::ranges::to<Elements>();
    if (!axes || node.text("keep_aspect_ratio_policy", "stretch") != "stretch" ||
        (sizes.size() != axes->size() && scales.size() != axes->size()))
        return {};
    const bool crops = node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize";
    Formulas shape = input;
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const std::size_t axis = (*axes)[i];
        if (sizes.size() == axes->size())
            shape[axis] = sizes[i];
        else
            shape[axis] = crops ? Formula() : scaled(input[axis], scales[i]);
    }
    return {shape};
}

std::vector<Formulas> blockShuffle(const SymbolicNode& node, const Formulas& input) {
    const Formula block = node.integer("blocksize", 1);
    if (input.size() != 4)
        return {};
    for (const std::size_t axis : {2, 3})
        if (node.op() == "SpaceToDepth")
            node.need({Condition::Kind::Multiple, input[axis], block}, {0, Side::Part::Dimension, axis});
    if (node.op() == "DepthToSpace")
        return {{input[0], floorDiv(input[1], block * block), input[2] * block, input[3] * block}};
    return {{input[0], input[1] * block * block, floorDiv(input[2], block), floorDiv(input[3], block)}};
}

std::vector<Formulas> attention(const SymbolicNode& node, const Formulas& query) {
    // As batch, heads, sequence and head size.
    const auto byHead = [&node](std::size_t slot, std::string_view heads) {
        const Formulas shape = node.shape(slot).value_or(Formulas());
        const Formula count = node.integer(heads, 0);
        if (shape.size() == 3)
            return Formulas{shape[0], count, shape[1], floorDiv(shape[2], count)};
        return shape.size() == 4 ? shape : Formulas(4);
    };
    const Formulas q = byHead(0, "q_num_heads");
    const Formulas k = byHead(1, "kv_num_heads");
    const Formulas v = byHead(2, "kv_num_heads");
    const Formula total = node.has(4) ? k[2] + byHead(4, "")[2] : k[2];
    if (const Formulas mask = node.shape(3).value_or(Formulas()); !mask.empty() && node.version() < 24)
        node.need({Condition::Kind::Broadcast, mask.back(), total}, {3, Side::Part::Dimension, mask.size() - 1});
    return {query.size() == 3 ? Formulas{q[0], q[2], q[1] * v[3]} : Formulas{q[0], q[1], q[2], v[3]},
            {k[0], k[1], total, k[3]},
            {v[0], v[1], total, v[3]},
            {q[0], q[1], q[2], total}};
}

std::vector<Formulas> oneHot(const SymbolicNode& node, const Formulas& indices) {
    const std::optional<std::size_t> axis = axisIndex(node.integer("axis", -1), indices.size() + 1);
    if (!axis)
        return {};
    Formulas shape = indices;
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(*axis), node.scalar(1));
    return {shape};
}

std::vector<Formulas> stft(const SymbolicNode& node, const Formulas& signal) {
    const Formulas window = node.shape(2).value_or(Formulas());
    const Formula length = window.size() == 1 ? window[0] : node.scalar(3);
    // PyTorch leaves out the last axis of a real signal, and the runtime takes that.
    if (signal.size() != 2 && signal.size() != 3)
        return {};
    node.need({Condition::Kind::AtMost, length, signal[1]}, {0, Side::Part::Dimension, 1});
    return {{signal[0], floorDiv(signal[1] - length, node.scalar(1)) + 1,
             node.integer("onesided", 1) != 0 ? floorDiv(length, 2) + 1 : length, 2}};
}

/// The ops of ai.onnx.ml, which take a row or a table of rows.
std::vector<Formulas> byRow(const SymbolicNode& node, const Formulas& input) {
    Formula rows;
    if (input.size() == 2)
        rows = input[0];
    else if (input.size() == 1)
        rows = 1;
    if (node.op() == "SVMClassifier")
        return {{rows}, {rows, {}}};
    if (node.op() == "TreeEnsembleClassifier") {
        const onnx::AttributeProto* names = node.attribute("classlabels_strings");
        return {{rows}, {rows, names ? names->strings_size() : std::ssize(node.integers("classlabels_int64s"))}};
    }
    if (node.op() == "FeatureVectorizer")
        return {{rows, sumOf(formulasOf(node.integers("inputdimensions")))}};
    return {{rows, node.integer("targets", node.integer("n_targets", 1))}};
}

/// An index of a Slice as a position from the start, before clamping.
Formula position(const SymbolicNode& node, const Formula& index, const Formula& size) {
    // How exporters say "to the very end", in either direction.
    constexpr std::int64_t endless = 1'000'000'000;
    const std::optional<std::int64_t> number = index.number();
    if (number && !size.number() && (*number >= endless || *number <= -endless))
        return *number > 0 ? size : Formula(-1);
    if (number)
        return *number < 0 ? size + *number : index;
    if (index.isNeverNegative())
        return index;
    // `n - 1` and `100 - n` are meant to count from the start, and `-n` from the end.
    const Formula constant = index.rewritten({.symbol = [](const std::string&) { return Formula(0); }});
    const bool rises = (index - constant).isNeverNegative();
    if (!rises && !(constant - index).isNeverNegative())
        return index + size * isLess(index, 0);
    const bool fromStart = rises || constant.number() > 0;
    node.need({Condition::Kind::AtMost, fromStart ? Formula(0) : 1, fromStart ? index : index * -1, true});
    return fromStart ? index : size + index;
}

} // namespace

std::optional<std::vector<SliceRun>> sliceRuns(const SymbolicNode& node, const Formulas& shape) {
    const std::optional<Formulas> starts = node.list("starts", 1);
    const std::optional<Formulas> ends = node.list("ends", 2);
    if (!starts || !ends)
        return std::nullopt;
    const auto axes = axesOf(node.list("axes", 3, allAxes(starts->size())), shape.size());
    const std::optional<Dims> steps = numbersOf(node.list("steps", 4, Formulas(starts->size(), 1)));
    if (!axes || !steps || ends->size() != starts->size() || axes->size() != starts->size() ||
        steps->size() != starts->size())
        return std::nullopt;
    std::vector<SliceRun> runs;
    for (const Formula& size : shape)
        runs.push_back({0, size});
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const Formula& size = shape[(*axes)[i]];
        const bool forwards = (*steps)[i] > 0;
        // A size is never negative, even where its formula does not show that.
        const auto clamped = [&](const Formula& index, std::int64_t lowest) {
            const Formula place = position(node, index, size);
            const Formula highest = forwards ? size : size - 1;
            return place.is(highest) || place.is(lowest) ? place : minOf(maxOf(place, lowest), highest);
        };
        const Formula start = clamped((*starts)[i], 0);
        const Formula direction = forwards ? 1 : -1;
        // The runtime takes the largest integer for "to the very end" backwards too.
        const bool isEndless = !forwards && ((*ends)[i].is(INT64_MAX) || (*ends)[i].is(INT32_MAX));
        const int lowestEnd = forwards ? 0 : -1;
        const Formula end = isEndless ? Formula(-1) : clamped((*ends)[i], lowestEnd);
        const Formula length = (end - start) * direction;
        runs[(*axes)[i]] = {start, ceilDiv(length.is(size) ? size : maxOf(length, 0), direction * (*steps)[i]),
                            (*steps)[i]};
    }
    return runs;
}

std::vector<Formulas> symbolicShapes(const SymbolicNode& node) {
    static const auto rules = rulesByOp<Rule>(
        {{"Add Sub Mul Div Mod Pow Min Max Sum Mean And Or Xor Equal Greater GreaterOrEqual Less LessOrEqual Where "
          "BitShift BitwiseAnd BitwiseOr BitwiseXor",
          elementwise},
         {"Conv ConvInteger ConvTranspose QLinearConv DeformConv MaxPool AveragePool LpPool", windowed},
         {"MatMul MatMulInteger QLinearMatMul", matMul},
         {"Dropout Scaler Normalizer Imputer",
          [](const SymbolicNode&, const Formulas& input) { return std::vector{input, input}; }},
         {"LinearRegressor SVMRegressor SVMClassifier TreeEnsembleRegressor TreeEnsembleClassifier FeatureVectorizer",
          byRow},
         {"Einsum",
          [](const SymbolicNode& n, const Formulas&) {
              return einsumSizes(n)
                  .transform([](const EinsumSizes& sizes) { return std::vector{sizes.output, {}}; })
                  .value_or(std::vector<Formulas>());
          }},
         {"BlackmanWindow HammingWindow HannWindow",
          [](const SymbolicNode& n, const Formulas&) { return std::vector<Formulas>{{n.scalar(0)}}; }},
         {"OneHot", oneHot},
         {"STFT", stft},
         {"Resize Upsample", resize},
         {"DepthToSpace SpaceToDepth", blockShuffle},
         {"Expand", expand},
         {"ConstantOfShape", constantOfShape},
         {"Flatten", flatten},
         {"Concat", concat},
         {"Split", split},
         {"Slice", slice},
         {"Tile", tile},
         {"Pad", pad},
         {"Range", range},
         {"TopK", topK},
         {"Attention", attention}});
    if (node.op() == "Reshape")
        return reshape(node);
    const auto rule = rules.find(node.op());
    const std::optional<Formulas> first = rule == rules.end() ? std::nullopt : node.shape(0);
    return first ? rule->second(node, *first) : std::vector<Formulas>();
}

} // namespace graft
