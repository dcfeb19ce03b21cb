#include "core/precision/float32_needs.h"

#include "core/base/text.h"
#include "core/infer/fact.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"
#include "core/surgery/constants.h"
#include "core/tensor/statistics.h"
#include "core/tensor/stored_data.h"

namespace graft {
namespace {

constexpr double largestHalf = 65504;
/// Other inputs than the measured ones may give larger values, so those keep a factor of 8 from the limit.
constexpr double largestMeasured = 8192;
/// Below this float16 begins to lose digits.
constexpr double minMeasured = 0x1p-13;

/// Why a value must be float32.
enum class Need : std::uint8_t {
    None,
    /// It is too small. That does not matter where it is added to something.
    Tiny,
    /// It is or may be too large.
    Large,
    /// It is a sum over an axis with no fixed size, or follows from one, so no measurement bounds it.
    Unbounded,
    /// It holds what a mask writes, and so does what it is added to.
    Masked,
    /// It is a size, a position, an index or a running sum, or is worked out from those. Float16 counts no further than
    /// 2048.
    Counted,
};

constexpr std::string_view movingOps =
    "Identity Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile Slice Split Concat "
    "Gather GatherElements GatherND ScatterND ScatterElements Pad Where Trilu Resize Cast CastLike";

Need needOfData(const Tensor& tensor) {
    ValueRange range;
    range.add(tensor, statisticsOf(tensor).magnitude());
    if (range.magnitude > largestHalf)
        return Need::Masked;
    if (range.needsAllDigits)
        return Need::Large;
    return range.magnitude > 0 && range.magnitude < minMeasured ? Need::Tiny : Need::None;
}

class NeedFinder {
public:
    NeedFinder(const Model& model, const Shapes& shapes, const ValueRanges& ranges, const Progress& progress)
        : m_model(model), m_shapes(shapes), m_ranges(ranges), m_progress(progress) {}

    std::unordered_set<NodeId> find() {
        for (const ValueId id : m_model.values())
            if (isFloat32(id))
                m_needs.edit(id) = hasStoredData(m_model, id) ? needOfConstant(id) : measuredNeed(id);
        walk(m_model.main());
        for (const NodeId id : m_nodes) {
            keepDivision(id);
            keepWhatNeedsExactInputs(id);
        }
        for (const NodeId id : m_nodes)
            if (touchesNeed(m_model.node(id)))
                m_kept.insert(id);
        keepNormalisations();
        return std::move(m_kept);
    }

private:
    bool isFloat32(ValueId id) const { return id && elementTypeOf(m_shapes.type(id)) == dtype::float32; }
    bool dependsOnData(ValueId id) const { return !m_shapes.fact(id) || m_shapes.fact(id)->fromData; }

    Need needOfConstant(ValueId id) const {
        m_progress.check();
        return constantTensor(m_model, id) ? needOfData(loadConstant(m_model, id)) : Need::None;
    }

    Need measuredNeed(ValueId id) const {
        const ValueRange& range = m_ranges[id];
        if (range.magnitude > largestMeasured || range.needsAllDigits)
            return Need::Large;
        return range.magnitude > 0 && range.magnitude < minMeasured ? Need::Tiny : Need::None;
    }

    void walk(GraphId graph) {
        if (!m_walked.insert(graph).second)
            return;
        for (const NodeId id : topologicalOrder(m_model, graph).nodes) {
            const Node& node = m_model.node(id);
            if (node.is("Constant"))
                continue;
            m_nodes.push_back(id);
            Need need = needOfResult(node);
            for (const GraphId inner : innerGraphs(m_model, node)) {
                walk(inner);
                for (const ValueId output : outputsOf(m_model, inner))
                    need = m_needs[output] > Need::Tiny ? Need::Large : need;
            }
            for (const ValueId output : node.outputs)
                if (isFloat32(output) && (need != Need::Counted || !isSmallAtAllSizes(output)))
                    m_needs.edit(output) = std::max(m_needs[output], need);
        }
    }

    /// As the square root of a head size is, which exporters work out from a shape.
    bool isSmallAtAllSizes(ValueId id) const {
        const auto isNumber = [](const Element& element) { return element.real || element.whole().number(); };
        const std::optional<Elements>& elements = m_shapes.fact(id)->elements;
        return elements && std::ranges::all_of(*elements, isNumber) && m_ranges[id].wasSeen;
    }

    bool anyInputHas(const Node& node, Need need) const {
        return std::ranges::any_of(node.inputs, [&](ValueId id) { return id && m_needs[id] == need; });
    }

    /// What follows from the op and its inputs, whatever was measured.
    Need needOfResult(const Node& node) const {
        const ElementType& from = elementType(elementTypeOf(m_shapes.type(node.input(0))));
        if ((node.isOneOf("Cast CastLike") && from.isInteger() && from.bits >= 16) || node.isOneOf("Range CumSum"))
            return Need::Counted;
        if (node.is("ConstantOfShape") && node.attribute("value") && node.attribute("value")->has_t())
            return needOfData(loadTensor(m_model, node.attribute("value")->t()));
        const auto isNoData = [this](ValueId id) {
            return !isFloat32(id) || m_needs[id] == Need::Counted || !dependsOnData(id);
        };
        const bool isArithmetic =
            node.isOneOf("Add Sub Mul Div Mod Neg Abs Min Max Clip Floor Ceil Round Pow Sqrt MatMul Einsum");
        if (anyInputHas(node, Need::Masked) && (node.isOneOf(movingOps) || node.isOneOf("Add Sub Mul Sum Neg")))
            return Need::Masked;
        if (anyInputHas(node, Need::Counted) &&
            (node.isOneOf(movingOps) ||
             (isArithmetic && std::ranges::all_of(node.inputs, isNoData) && !readsWeight(node))))
            return Need::Counted;
        const bool bounds =
            node.isOneOf("Div Log Sqrt Softmax Sigmoid Tanh Erf Sin Cos") || node.opType().contains("Norm");
        if (sumsOverNamedAxis(node) || (anyInputHas(node, Need::Unbounded) && !bounds))
            return Need::Unbounded;
        // These grow with the size of their input, or without bound.
        if (node.isOneOf("ReduceSum ReduceL1 ReduceSumSquare ReduceProd Exp Reciprocal") || exponentOf(node) < 0)
            return Need::Large;
        return Need::None;
    }

    bool sumsOverNamedAxis(const Node& node) const {
        const auto namedAxes = [this](ValueId id) {
            const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
            return shape ? std::ranges::count_if(shape->dim(), [](const auto& dim) { return !dim.has_dim_value(); })
                         : 0;
        };
        if (node.isOneOf("ReduceSum ReduceL1 ReduceSumSquare"))
            return !node.outputs.empty() && namedAxes(node.outputs.front()) < namedAxes(node.input(0));
        if (!node.isOneOf("MatMul Einsum") || node.outputs.empty() || holdsWeightsOfMean(node.input(0)) ||
            holdsWeightsOfMean(node.input(1)))
            return false;
        if (node.is("Einsum"))
            return namedAxes(node.outputs.front()) < namedAxes(node.input(0));
        const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(node.input(0)));
        return shape && shape->dim_size() > 0 && !shape->dim().rbegin()->has_dim_value();
    }

    /// As the probabilities of attention and the ones of an alignment do, whose products grow with no size.
    bool holdsWeightsOfMean(ValueId id) const {
        constexpr int farthest = 6;
        for (int step = 0; step < farthest && id && m_model.producer(id); ++step) {
            const Node& node = m_model.node(m_model.producer(id));
            if (node.is("Softmax") ||
                (node.is("Cast") && elementTypeOf(m_shapes.type(node.input(0))) == dtype::boolean))
                return true;
            if (!node.isOneOf(movingOps) && !node.is("Dropout"))
                return false;
            id = node.input(node.is("Where") ? 2 : 0);
        }
        return false;
    }

    bool readsWeight(const Node& node) const {
        constexpr std::size_t maxFrequencies = 1024;
        return std::ranges::any_of(node.inputs, [this](ValueId id) {
            return id && hasStoredData(m_model, id) && storedShape(m_model, id).count() > maxFrequencies;
        });
    }

    /// 1 for any node but a Pow with one constant exponent.
    double exponentOf(const Node& node) const {
        const std::optional<Tensor> exponent = node.is("Pow") ? smallConstant(m_model, node.input(1), 1) : std::nullopt;
        return exponent && exponent->count() == 1 ? exponent->numberAt(0) : 1;
    }

    bool isSquare(const Node& node) const {
        return exponentOf(node) > 1 || (node.is("Mul") && node.input(0) == node.input(1)) ||
               node.isOneOf("ReduceSumSquare ReduceL2");
    }

    /// A divisor, and what is under a root or a logarithm, needs all its digits where it is small. Its sums of squares
    /// overflow, and its epsilon vanishes.
    void keepDivision(NodeId id) {
        const Node& node = m_model.node(id);
        const bool isDelicate = node.isOneOf("Div Reciprocal Sqrt Log") || exponentOf(node) < 1;
        const ValueId divisor = node.input(node.is("Div") ? 1 : 0);
        if (!isDelicate || !isFloat32(divisor) || !dependsOnData(divisor))
            return;
        m_kept.insert(id);
        const bool isGuarded = keepSumsBehind(divisor, 0);
        if (isGuarded || !node.is("Div") || node.outputs.empty())
            return;
        // Nothing keeps the divisor from 0, so both sides may be tiny and the quotient huge.
        keepSumsBehind(node.input(0), 0);
        m_needs.edit(node.outputs.front()) = std::max(m_needs[node.outputs.front()], Need::Large);
    }

    /// Keeps the nodes that sum up and move the value, back to the squares or whatever else computes its terms. Returns
    /// whether a sum, a root or a bound is among them.
    bool keepSumsBehind(ValueId id, int depth) {
        constexpr int deepest = 8;
        const NodeId producer = isFloat32(id) && !hasStoredData(m_model, id) ? m_model.producer(id) : NodeId{};
        if (!producer || depth > deepest)
            return false;
        const Node& node = m_model.node(producer);
        if (node.bodies.empty())
            m_kept.insert(producer);
        const bool guards =
            node.isOneOf("Add Sum Max Clip Sqrt ReduceMean ReduceSum ReduceL1 ReduceMax AveragePool GlobalAveragePool");
        const bool scales = node.isOneOf("Mul Div") && !isSquare(node) &&
                            !std::ranges::all_of(node.inputs, [this](ValueId input) { return dependsOnData(input); });
        if (!guards && !scales && !node.isOneOf(movingOps) && !node.isOneOf("Sub Abs Neg Min"))
            return isSquare(node) || node.is("Exp");
        bool isGuarded = guards;
        for (const ValueId input : node.inputs)
            isGuarded = keepSumsBehind(input, depth + 1) || isGuarded;
        return isGuarded;
    }

    /// What becomes a whole number, steers a size, or is worked into a position must not have been rounded before.
    void keepWhatNeedsExactInputs(NodeId id) {
        const Node& node = m_model.node(id);
        const Shared<OpDef> op = findOp(m_model, node);
        if (!op || !op->schema || !node.bodies.empty() || node.outputs.empty())
            return;
        const bool makesInteger =
            node.is("Cast") && elementType(elementTypeOf(m_shapes.type(node.outputs[0]))).isInteger();
        const bool isWave = node.isOneOf("Sin Cos") && !dependsOnData(node.input(0));
        const bool needsDigits =
            makesInteger || isWave || node.is("OneHot") || m_needs[node.outputs[0]] == Need::Counted;
        if (needsDigits)
            m_kept.insert(id);
        std::vector<ValueId> pending;
        for (const auto& [slot, input] : std::views::enumerate(node.inputs))
            if (needsDigits || !op->input(slot) || !std::ranges::contains(op->input(slot)->types, "tensor(float16)"))
                pending.push_back(input);
        while (!pending.empty()) {
            const ValueId value = pending.back();
            pending.pop_back();
            const NodeId producer =
                isFloat32(value) && !hasStoredData(m_model, value) ? m_model.producer(value) : NodeId{};
            if (!producer || (dependsOnData(value) && !m_model.node(producer).isOneOf(movingOps)))
                continue;
            m_kept.insert(producer);
            if (m_exact.insert(producer).second)
                pending.append_range(m_model.node(producer).inputs);
        }
    }

    bool touchesNeed(const Node& node) const {
        // A body takes and gives float32 anyway, and these two read no elements.
        if (!node.bodies.empty() || node.isOneOf("Shape Size"))
            return false;
        for (const auto& [slot, input] : std::views::enumerate(node.inputs)) {
            const bool isAdded = node.isOneOf("Add Sub") || (node.isOneOf("Conv ConvTranspose Gemm") && slot == 2);
            if (input && m_needs[input] > (isAdded ? Need::Tiny : Need::None))
                return true;
        }
        return std::ranges::any_of(node.outputs, [this](ValueId id) { return id && m_needs[id] != Need::None; });
    }

    /// A layer or RMS normalisation that is spelt out stays whole, so that a runtime can still fuse it.
    void keepNormalisations() {
        const auto feeder = [this](NodeId id, std::string_view ops) {
            if (!id)
                return NodeId{};
            for (const ValueId input : m_model.node(id).inputs)
                if (const NodeId producer = m_model.producer(input);
                    producer && std::ranges::contains(splitList(ops, ' '), m_model.node(producer).opType()))
                    return producer;
            return NodeId{};
        };
        for (const NodeId root : m_nodes) {
            const NodeId sum = m_model.node(root).is("Sqrt") ? feeder(root, "Add") : NodeId{};
            const NodeId mean = feeder(sum, "ReduceMean");
            const NodeId square = feeder(mean, "Pow Mul");
            if (!square || m_model.node(root).outputs.empty())
                continue;
            const NodeId centre = feeder(square, "Sub");
            std::vector chain{root, sum, mean, square, centre, feeder(centre, "ReduceMean")};
            // The division, then the scale and the bias.
            NodeId last = root;
            for (const std::string_view ops : {"Div Reciprocal", "Mul", "Mul", "Add"}) {
                const std::span<const Use> uses = m_model.uses(m_model.node(last).outputs.front());
                const Node* next = uses.size() == 1 ? &m_model.node(uses.front().node) : nullptr;
                if (next && !next->outputs.empty() && std::ranges::contains(splitList(ops, ' '), next->opType()) &&
                    (ops != "Add" || std::ranges::any_of(next->inputs, [this](ValueId input) {
                         return input && isConstant(m_model, input);
                     })))
                    chain.push_back(last = uses.front().node);
            }
            std::erase(chain, NodeId{});
            m_kept.insert_range(chain);
        }
    }

    const Model& m_model;
    const Shapes& m_shapes;
    const ValueRanges& m_ranges;
    const Progress& m_progress;
    /// All that can run but the constants, each after those that feed it.
    std::vector<NodeId> m_nodes;
    std::unordered_set<GraphId> m_walked;
    Table<ValueId, Need> m_needs;
    std::unordered_set<NodeId> m_exact;
    std::unordered_set<NodeId> m_kept;
};

} // namespace

bool fitsHalf(const Tensor& tensor) {
    return needOfData(tensor) == Need::None;
}

std::unordered_set<NodeId> nodesNeedingFloat32(const Model& model, const Shapes& shapes, const ValueRanges& ranges,
                                               const Progress& progress) {
    return NeedFinder(model, shapes, ranges, progress).find();
}

} // namespace graft
