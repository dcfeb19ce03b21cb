#include "core/quantize/preparation.h"

#include "core/base/text.h"
#include "core/check/problems.h"
#include "core/infer/symbols.h"
#include "core/model/call_expansion.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/rewrite/functions.h"
#include "core/rewrite/opset/versions.h"
#include "core/rewrite/simplify/simplify.h"
#include "core/surgery/splicing.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

void inlineAllCalls(Transaction& transaction, std::unordered_set<NodeId>& kept) {
    const Model& model = transaction.model();
    if (const GraphId recursive = expansionOf(model, model.nodes(model.main())).recursive)
        fail("{} calls itself, so its layers cannot be reached.", graphPath(model, recursive));
    requireBoundedCalls(model, model.nodes(model.main()));
    std::vector pending(std::from_range, model.nodes(model.main()));
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!callsLocalFunction(model, id))
            continue;
        const std::vector<NodeId> inlined = inlineCall(transaction, id).nodes;
        pending.append_range(inlined);
        if (kept.contains(id))
            kept.insert_range(inlined);
    }
    dropUnusedFunctions(transaction, model.root().functions.toVector());
}

/// Each step sees the shapes that the one before has left.
void rewriteWith(Model& model, const RuntimeFactory& runtimes, const Progress& progress,
                 std::vector<std::string>& notes, const std::function<void(MeasuringRewrite&)>& step) {
    const Model before = model;
    std::optional<Shapes> shapes;
    const auto shapesBefore = [&]() -> const Shapes& { return shapes ? *shapes : shapes.emplace(before); };
    Transaction transaction(model);
    MeasuringRewrite work{{transaction, model, shapesBefore, {progress.stop}}, runtimes};
    step(work);
    transaction.commit();
    notes.append_range(work.report.notes);
}

bool hasWeightToFold(const Model& model) {
    return std::ranges::any_of(model.nodes(model.main()), [&model](NodeId id) {
        const Node& node = model.node(id);
        if (!node.isOneOf("Conv MatMul Gemm") || !node.input(1) || isConstant(model, node.input(1)))
            return false;
        const NodeId maker = model.producer(node.input(1));
        return maker && !model.node(maker).is("Transpose") && !model.node(maker).inputs.empty() &&
               model.node(maker).input(0) && isConstant(model, model.node(maker).input(0));
    });
}

bool isHeavy(const Model& model, const Node& node) {
    const auto isWeight = [&model](ValueId id) { return id && isConstant(model, id); };
    return node.isOneOf("Conv ConvTranspose MatMul Gemm Einsum LSTM GRU RNN") &&
           std::ranges::any_of(node.inputs, isWeight);
}

bool isQuantizedAlready(const Model& model) {
    return std::ranges::any_of(model.nodes(model.main()), [&model](NodeId id) {
        const std::string& op = model.node(id).opType();
        return op.starts_with("QLinear") || op.contains("Integer") || op == "MatMulNBits" || op == "DequantizeLinear";
    });
}

} // namespace

void requireQuantizable(const Model& model, const QuantizeOptions& options) {
    const std::string_view target = dialectTitles.at(std::to_underlying(options.dialect));
    const bool hasSamples = options.samples.givesAny();
    const Shapes shapes(model);
    for (const Problem& problem : findProblems(model, shapes))
        if (problem.isError())
            fail("The model has a problem that must be mended first. {}: {}", subjectOf(model, problem),
                 problem.message);
    for (const NodeId id : options.kept)
        if (model.graph(outermostGraph(model, model.node(id).graph)).function)
            fail("{} lies in a function. Keep a call of that function, or apply \"inline\" first.",
                 describe(model, id));
    if (options.width == Width::Int4 && (options.dialect == Dialect::TensorRt || options.dialect == Dialect::Qnn))
        fail("Graft writes int4 as MatMulNBits, for cpu and openvino. For {} it writes int8.", target);
    if (!hasSamples && options.maxLoss)
        fail("A loss can be held to a limit only on samples. Give some, or leave out --max-loss.");
    if (!hasSamples && options.width == Width::Int8 && options.dialect != Dialect::Cpu)
        fail("{} needs fixed ranges for the activations, and only samples can give those. Give a table or a folder.",
             target);
    if (const std::vector<Symbol> open = inputSymbols(model); options.dialect == Dialect::Qnn && !open.empty())
        fail("QNN takes only fixed sizes, and \"{0}\" is open. Choose its size first, as with \"make-static {0}=1\".",
             open.front().name);
}

std::vector<std::string> prepareForQuantizing(Model& model, QuantizeOptions& options, const RuntimeFactory& runtimes,
                                              const Progress& progress) {
    // From this one on a DequantizeLinear can have a scale for each channel.
    constexpr int lowestOpset = 13;
    constexpr int weightsNeedNoInputSince = 4;
    std::vector<std::string> notes;
    const auto apply = [&](const std::function<void(MeasuringRewrite&)>& step) {
        rewriteWith(model, runtimes, progress, notes, step);
    };
    if (!model.root().functions.empty()) {
        apply([&options](MeasuringRewrite& work) { inlineAllCalls(work.transaction, options.kept); });
        notes.emplace_back("The calls of local functions were inlined, since each has weights and ranges of its own.");
    }
    if (const int opset = opsetOf(model, model.main(), ""); opset > 0 && opset < lowestOpset) {
        apply([](MeasuringRewrite& work) { setOpset(work, "", lowestOpset); });
        notes.push_back(formatted("The opset was raised from {} to {}, which quantized ops need.", opset, lowestOpset));
    }
    apply([](MeasuringRewrite& work) {
        raiseIrVersion(work, weightsNeedNoInputSince);
        takeWeightsOutOfInputs(work);
    });
    std::vector<Pass> passes{dropNoOps};
    if (hasWeightToFold(model))
        passes.push_back(foldConstants);
    passes.push_back(foldIntoConvolutions);
    apply([&passes](MeasuringRewrite& work) { runPasses(work, work.model.main(), passes); });
    return notes;
}

std::string whyNothingToQuantize(const Model& model, std::span<const Layer> layers, const QuantizeOptions& options) {
    const auto isKept = [&options](const Layer& layer) { return options.kept.contains(layer.node); };
    if (layers.empty() && isQuantizedAlready(model))
        return "The model is quantized already. Start from its float version.";
    if (!layers.empty() && std::ranges::all_of(layers, isKept))
        return "All layers are to be kept in float, so there is nothing to quantize.";
    if (options.width == Width::Int8 && std::ranges::contains(layers, dtype::float16, &Layer::type))
        return "The model's weights are float16, and int8 kernels work between float32 values. Start from its float32 "
               "version.";
    const std::string leftOut = leftOutText(model, layers);
    return "The main graph has no Conv, MatMul or Gemm with a fixed float weight, so there is nothing to quantize." +
           (leftOut.empty() ? "" : " " + leftOut);
}

std::string leftOutText(const Model& model, std::span<const Layer> layers) {
    const std::set<NodeId> found(std::from_range, layers | std::views::transform(&Layer::node));
    std::map<std::string, std::size_t> counts;
    for (const GraphId graph : graphsWithin(model, model.main()))
        for (const NodeId id : model.nodes(graph))
            if (const Node& node = model.node(id); !found.contains(id) && isHeavy(model, node))
                ++counts[node.opType() + (graph == model.main() ? "" : " inside an If, a Loop or a Scan")];
    if (counts.empty())
        return {};
    const auto countText = [](const auto& entry) { return formatted("{} {}", entry.second, entry.first); };
    return formatted("Graft has no integer form for these nodes with weights: {}.", joined(counts, ", ", countText));
}

} // namespace graft
