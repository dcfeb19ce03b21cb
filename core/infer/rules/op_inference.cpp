#include "core/infer/rules/op_inference.h"

#include "core/infer/rules/library_rule.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/limits.h"
#include "core/model/type_text.h"

#include <onnx/defs/schema.h>

namespace graft {
namespace {

bool hasOtherNumber(const onnx::TypeProto& type, const Formulas& shape) {
    for (const auto& [dim, size] : std::views::zip(type.tensor_type().shape().dim(), shape))
        if (dim.has_dim_value() && size.number().value_or(dim.dim_value()) != dim.dim_value())
            return true;
    return false;
}

/// Ours win: libonnx's numbers differ from the runtime's for some pools, Resize, STFT, Einsum and Attention.
void refineShape(onnx::TypeProto& type, const Formulas& shape) {
    if (!type.has_tensor_type() || shape.size() > limits::rank)
        return;
    onnx::TensorShapeProto& own = *type.mutable_tensor_type()->mutable_shape();
    if (std::cmp_not_equal(own.dim_size(), shape.size()))
        own.Clear();
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        onnx::TensorShapeProto::Dimension& dim = axis < own.dim_size() ? *own.mutable_dim(axis) : *own.add_dim();
        // Its rule for Attention gives 0 for any size that has a name.
        if (dim.has_dim_value() && dim.dim_value() == 0 && !shape[axis].is(0))
            dim.clear_dim_value();
        if (shape[axis].number() ? shape[axis].number() >= 0 : !dim.has_dim_value())
            writeDim(shape[axis], dim);
    }
}

/// The mark for the sizes that the rules left unknown, or an unknown formula if they get none.
Formula markOfUnknownSizes(const RuleCall& call) {
    // From which input on the contents decide the output's size.
    static const auto steeredFrom = rulesByOp<std::size_t>(
        {{"NonZero NonMaxSuppression Unique Compress StringSplit StringNormalizer ImageDecoder Range ConstantOfShape "
          "BlackmanWindow HammingWindow HannWindow MelWeightMatrix SequenceAt ConcatFromSequence",
          0},
         {"Reshape Expand Slice Pad Tile TopK Resize Upsample Split SplitToSequence OneHot Squeeze Unsqueeze STFT DFT "
          "CenterCropPad Col2Im AffineGrid MaxUnpool ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
          "ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare",
          1}});
    const auto steered = call.op.schema ? steeredFrom.find(call.op.name) : steeredFrom.end();
    bool marks = steered != steeredFrom.end();
    for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
        if (!call.inputs[slot])
            continue;
        const std::string shape =
            shapeOf(&call.inputs[slot]->type)
                ? joined(shapeOf(&call.inputs[slot]->type)->dim(), "", [](const auto& dim) { return dim.dim_param(); })
                : "";
        if (shape.contains(dataMark) ||
            (steered != steeredFrom.end() && slot >= steered->second && call.inputs[slot]->fromData))
            return bareMark(true);
        marks = marks || isOpaque(shape);
    }
    return marks ? bareMark(false) : Formula();
}

bool dependsOnData(const SymbolicNode& node) {
    const RuleCall& call = node.call();
    if (call.op.schema && (node.op() == "Shape" || node.op() == "Size"))
        return std::ranges::any_of(node.shape(0).value_or(Formulas()),
                                   [](const Formula& size) { return size.text().contains(dataMark); });
    return call.op.isStateful ||
           std::ranges::any_of(call.op.attributes,
                               [](const OpAttribute& a) { return a.type == AttributeType::Graph; }) ||
           std::ranges::any_of(call.inputs, [](const Shared<Fact>& input) { return input && input->fromData; });
}

/// `earlier` are the outputs before this one.
std::optional<Elements> outputElements(const SymbolicNode& node, const onnx::TypeProto& type,
                                       std::span<const Shared<Fact>> earlier) {
    const std::optional<Dims> dims = followedDims(type);
    if (!dims)
        return std::nullopt;
    std::optional<Elements> elements = earlier.empty() ? symbolicElements(node, *dims) : std::nullopt;
    if (node.op() == "Split" && dims->size() == 1) {
        std::int64_t first = 0;
        for (const Shared<Fact>& part : earlier)
            first += part ? followedDims(part->type).value_or(Dims{INT32_MAX}).at(0) : INT32_MAX;
        elements = splitElements(node, first, dims->front());
    }
    if (!elements || elements->size() != elementCount(*dims))
        return std::nullopt;
    for (Element& element : *elements) {
        const bool wraps = elementTypeOf(&type) == dtype::int32 &&
                           !std::in_range<std::int32_t>(element.numerator.number().value_or(0));
        // A name that is no identifier cannot be written in a formula, and so not be told from another.
        if (wraps || (!element.real && (element.numerator.text().empty() || element.denominator.text().empty())))
            element = {};
    }
    return std::ranges::any_of(*elements, &Element::isKnown) ? elements : std::nullopt;
}

} // namespace

Facts inferOp(const RuleCall& call, NodeResult& result) {
    checkInputTypes(call);
    const SymbolicNode node(call, result);
    const bool isStandard = call.op.schema != nullptr;
    if (isStandard)
        matchInputs(node);
    const std::vector<Formulas> shapes = isStandard ? symbolicShapes(node) : std::vector<Formulas>();
    Facts outputs = isStandard ? applyLibraryRule(call) : applyDeclaredRule(node, result);
    outputs.resize(node.outputCount());
    if (isStandard && !outputs.empty() && outputs[0])
        outputs[0] = refineContainer(node, outputs[0]);

    const Formula mark = markOfUnknownSizes(call);
    const bool fromData = dependsOnData(node);
    for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
        if (!outputs[slot])
            continue;
        Fact fact = *outputs[slot];
        if (slot < shapes.size()) {
            result.isDisputed = result.isDisputed || hasOtherNumber(fact.type, shapes[slot]);
            refineShape(fact.type, shapes[slot]);
        }
        if (onnx::TensorShapeProto* shape = innerShape(fact.type))
            for (onnx::TensorShapeProto::Dimension& dim : *shape->mutable_dim())
                if (!dim.has_dim_value() && dim.dim_param().empty())
                    writeDim(mark, dim);
        if (isStandard && !fact.elements && !fact.constant)
            fact.elements = outputElements(node, fact.type, std::span(outputs).first(slot));
        const bool isSettled = fact.elements && std::ranges::all_of(*fact.elements, [](const Element& element) {
                                   return element.isKnown() && !element.numerator.text().contains(dataMark);
                               });
        fact.fromData = fromData && !isSettled;
        outputs[slot] = sealed(std::move(fact));
    }
    if (isStandard)
        result.flops = countFlops(node, outputs);
    return outputs;
}

} // namespace graft
