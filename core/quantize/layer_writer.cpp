#include "core/quantize/layer_writer.h"

#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/quantize/activation_pairs.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/floats.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx_builders.h>

namespace graft {
namespace {

class LayerWriter {
public:
    LayerWriter(Transaction& transaction, const ActivationPairs& pairs, Dialect dialect)
        : m_transaction(transaction), m_model(transaction.model()), m_pairs(pairs), m_dialect(dialect) {}

    void write(const LayerChange& change) {
        if (change.form == Form::Float)
            return;
        m_replaced.append_range(m_model.node(change.layer.node).inputs);
        if (change.layer.kind == Layer::Kind::Table)
            writeTable(change);
        else if (change.form == Form::Static)
            writeStatic(change.layer, *change.weight);
        else if (change.form == Form::Dynamic)
            writeDynamic(change.layer, *change.weight);
        else if (change.form == Form::WeightOnly)
            writeWeightOnly(change.layer, *change.weight);
        else
            writeBlocks(change);
    }

    void dropFloatWeights() { dropUnusedUpstream(m_transaction, std::move(m_replaced)); }

private:
    /// Layers that share a stored weight share these constants too.
    ValueId constantFor(const Layer& layer, GraphId graph, const Shared<onnx::TensorProto>& data,
                        std::string_view role) {
        ValueId& id = m_constants[{graph, data.get()}];
        if (!id) {
            const std::string stem = formatted("{}_{}", m_model.value(layer.weight).name, role);
            id = m_transaction.add({.graph = graph, .name = unusedValueName(m_model, stem)});
            setConstantData(m_transaction, id, *data);
        }
        return id;
    }
    ValueId codesOf(const Layer& layer, const StoredWeight& weight) {
        return constantFor(layer, m_model.main(), weight.codes, "quantized");
    }
    // These two lie in the layer's own graph. ONNX Runtime 1.24 computes a MatMulNBits wrongly if it takes them from
    // an outer one.
    ValueId scalesOf(const Layer& layer, const StoredWeight& weight) {
        return constantFor(layer, m_model.node(layer.node).graph, weight.scales, "scale");
    }
    ValueId zeroPointsOf(const Layer& layer, const StoredWeight& weight) {
        return constantFor(layer, m_model.node(layer.node).graph, weight.zeroPoints, "zero_point");
    }

    /// Gives the node another op and other inputs. Its old output is left for later nodes to make, if `isLast` is not
    /// set. Returns its output.
    ValueId replaceOp(NodeId id, const std::string& op, const std::vector<ValueId>& inputs, bool isLast) {
        Node node = m_model.node(id);
        onnx::NodeProto proto = *node.proto;
        proto.set_op_type(op);
        proto.clear_attribute();
        node.proto = share(std::move(proto));
        node.inputs = inputs;
        node.edited = true;
        m_transaction.put(id, std::move(node));
        if (!isLast)
            m_transaction.setOutput(id, 0, addOutputValue(m_transaction, id, 0));
        return m_model.node(id).output(0);
    }

    /// `scales` has one for all, or one for each place along the axis.
    static ValueId dequantize(GraphWriter& graph, ValueId codes, int type, std::span<const float> scales,
                              std::int64_t axis) {
        const bool isOne = std::ranges::all_of(scales, [&scales](float scale) { return scale == scales.front(); });
        const Dims dims = isOne ? Dims() : Dims{std::ssize(scales)};
        const ValueId scale = graph.constant(floatsTensor(isOne ? scales.first(1) : scales, dims), "scale");
        const ValueId zero = graph.constant(filledTensor(scalarTensor(type, 0), dims), "zero_point");
        if (isOne)
            return ops::DequantizeLinear(graph).x(codes).x_scale(scale).x_zero_point(zero).build();
        return ops::DequantizeLinear(graph).x(codes).x_scale(scale).x_zero_point(zero).axis(axis).build();
    }

    GraphWriter writerBefore(const Layer& layer, std::string_view role) {
        const std::string stem = GraphWriter::before(m_transaction, layer.node).stem();
        return {m_transaction, m_model.node(layer.node).graph, layer.node, formatted("{}_{}", stem, role)};
    }

    void writeStatic(const Layer& layer, const StoredWeight& weight) {
        GraphWriter graph = writerBefore(layer, "weight");
        const std::int64_t axis = layer.isTakenByColumn ? 1 : 0;
        m_transaction.setInput(layer.node, 1,
                               dequantize(graph, codesOf(layer, weight), dtype::int8, weight.rowScales, axis));
        if (!m_model.node(layer.node).is("MatMul"))
            writeBias(layer, weight, m_dialect == Dialect::TensorRt);
    }

    /// The bias makes up for the mean error of the rounded weight.
    void writeBias(const Layer& layer, const StoredWeight& weight, bool isInFloat) {
        std::vector<float> bias = biasOf(m_model, layer);
        if (bias.empty())
            return;
        for (auto&& [number, shift] : std::views::zip(bias, weight.biasShifts))
            number += shift;
        GraphWriter graph = writerBefore(layer, "bias");
        const Dims dims{std::ssize(bias)};
        if (isInFloat)
            return m_transaction.setInput(layer.node, 2, graph.constant(floatsTensor(bias, dims), "corrected"));
        std::vector<float> scales;
        std::vector<double> codes;
        for (const auto& [number, rowScale] : std::views::zip(bias, weight.rowScales)) {
            scales.push_back(m_pairs.gridOf(layer.input).scale * rowScale);
            codes.push_back(std::clamp<double>(std::round(number / scales.back()), INT32_MIN, INT32_MAX));
        }
        const ValueId stored = graph.constant(numbersTensor(dtype::int32, codes, dims), "quantized");
        m_transaction.setInput(layer.node, 2, dequantize(graph, stored, dtype::int32, scales, 0));
    }

    /// ONNX Runtime fuses these nodes into one kernel.
    void writeDynamic(const Layer& layer, const StoredWeight& weight) {
        const Node old = m_model.node(layer.node);
        GraphWriter before = GraphWriter::before(m_transaction, layer.node);
        std::vector<ValueId>& quantized = m_dynamicInputs[{old.graph, old.input(0)}];
        if (quantized.empty())
            quantized = ops::DynamicQuantizeLinear(before).x(old.input(0)).build(std::vector<ValueId>(3));
        const ValueId scale = ops::Mul(before).A(quantized[1]).B(scalesOf(layer, weight)).build();
        const ValueId sums =
            replaceOp(layer.node, "MatMulInteger", {quantized[0], codesOf(layer, weight), quantized[2]}, false);
        GraphWriter after = GraphWriter::after(m_transaction, sums);
        const ValueId floats = ops::Cast(after).input(sums).to(dtype::float32).build();
        const ValueId product = ops::Mul(after).A(floats).B(scale).build(old.input(2) ? ValueId{} : old.output(0));
        if (old.input(2))
            ops::Add(after).A(product).B(old.input(2)).build(old.output(0));
    }

    /// A runtime computes a Cast and a Mul of constants once, as it loads. A DequantizeLinear it would run each time.
    void writeWeightOnly(const Layer& layer, const StoredWeight& weight) {
        GraphWriter graph = writerBefore(layer, "weight");
        const ValueId floats = ops::Cast(graph).input(codesOf(layer, weight)).to(layer.type).build();
        m_transaction.setInput(layer.node, 1, ops::Mul(graph).A(floats).B(scalesOf(layer, weight)).build());
        if (std::ranges::any_of(weight.biasShifts, [](float shift) { return shift != 0; }))
            writeBias(layer, weight, true);
    }

    void writeBlocks(const LayerChange& change) {
        // At this level the kernel multiplies in integers. It is several times as fast as without. With float16
        // scales, ONNX Runtime's CPU kernel gives NaN at that level unless all its optimizations are on.
        constexpr std::int64_t integerAccuracy = 4;
        const Layer& layer = change.layer;
        const std::int64_t accuracy = layer.type == dtype::float32 ? integerAccuracy : 0;
        const StoredWeight& weight = *change.weight;
        const Node old = m_model.node(layer.node);
        std::vector inputs{old.input(0), codesOf(layer, weight), scalesOf(layer, weight)};
        if (weight.zeroPoints)
            inputs.push_back(zeroPointsOf(layer, weight));
        importDomain(m_transaction, m_model.main(), "com.microsoft", 1);
        const ValueId product = replaceOp(layer.node, "MatMulNBits", inputs, !old.input(2));
        changeNode(m_transaction, layer.node, [&](onnx::NodeProto& node) {
            node.set_domain("com.microsoft");
            putAttribute(node, onnx::MakeAttribute("K", static_cast<std::int64_t>(layer.columns)));
            putAttribute(node, onnx::MakeAttribute("N", static_cast<std::int64_t>(layer.rows)));
            putAttribute(node, onnx::MakeAttribute("bits", std::int64_t{change.form == Form::FourBitBlocks ? 4 : 8}));
            putAttribute(node, onnx::MakeAttribute("block_size", static_cast<std::int64_t>(weightBlockSize)));
            putAttribute(node, onnx::MakeAttribute("accuracy_level", accuracy));
        });
        if (old.input(2)) {
            GraphWriter after = GraphWriter::after(m_transaction, product);
            ops::Add(after).A(product).B(old.input(2)).build(old.output(0));
        }
    }

    /// Only the rows that are looked up become floats.
    void writeTable(const LayerChange& change) {
        constexpr double middleOfByte = 128;
        const Layer& layer = change.layer;
        const ValueId result = m_model.node(layer.node).output(0);
        const ValueId indices = m_model.node(layer.node).input(1);
        const ValueId codes = replaceOp(layer.node, "Gather", {codesOf(layer, *change.weight), indices}, false);
        GraphWriter graph = GraphWriter::after(m_transaction, codes);
        const ValueId floats = ops::Cast(graph).input(codes).to(layer.type).build();
        const ValueId scales = ops::Gather(graph).data(scalesOf(layer, *change.weight)).indices(indices).build();
        if (change.form == Form::WeightOnly) {
            ops::Mul(graph).A(floats).B(scales).build(result);
            return;
        }
        const ValueId centred = ops::Sub(graph).A(floats).B(graph.scalar(layer.type, middleOfByte)).build();
        const ValueId blockScales = ops::Unsqueeze(graph).data(scales).axes(graph.ints({-1})).build();
        const ValueId blocks = ops::Mul(graph).A(centred).B(blockScales).build();
        const ValueId width = graph.ints({static_cast<std::int64_t>(layer.columns)});
        const ValueId shape =
            ops::Concat(graph).inputs({ops::Shape(graph).data(indices).build(), width}).axis(0).build();
        ops::Reshape(graph).data(blocks).shape(shape).build(result);
    }

    Transaction& m_transaction;
    const Model& m_model;
    const ActivationPairs& m_pairs;
    Dialect m_dialect;
    std::map<std::pair<GraphId, const onnx::TensorProto*>, ValueId> m_constants;
    /// The outputs of the DynamicQuantizeLinear of each value.
    std::map<std::pair<GraphId, ValueId>, std::vector<ValueId>> m_dynamicInputs;
    std::vector<ValueId> m_replaced;
};

} // namespace

Model writeLayers(const Model& model, std::span<const LayerChange> changes, const Calibration& calibration,
                  const QuantizeOptions& options) {
    const std::vector<Layer> layers(
        std::from_range, changes | std::views::transform([](const LayerChange& each) { return each.layer; }));
    const Forms forms(std::from_range, changes | std::views::transform(&LayerChange::form));
    const Shapes shapes = std::ranges::contains(forms, Form::Static) ? Shapes(model) : Shapes();
    const ActivationPairs pairs(IntegerRegions(model, shapes, layers, forms, options), calibration.grids,
                                options.dialect);
    Model result = model;
    Transaction transaction(result);
    pairs.write(transaction);
    LayerWriter writer(transaction, pairs, options.dialect);
    for (const LayerChange& change : changes)
        writer.write(change);
    if (std::ranges::contains(forms, Form::Static))
        shieldFloatNodes(transaction, options.kept);
    writer.dropFloatWeights();
    transaction.commit();
    return result;
}

} // namespace graft
