// A QDQ model against itself without the quantisation of its activations.

#include "core/compare/comparison.h"
#include "core/model/tensor_proto.h"
#include "core/runtime/run_session.h"
#include "core/samples/sample_stream.h"
#include "core/surgery/qdq_pairs.h"

namespace graft {

namespace {

Model withoutPairs(Model model, const Shapes& shapes, std::span<const NodeId> pairs) {
    {
        Transaction transaction(model);
        Rewrite work{transaction, model, [&shapes]() -> const Shapes& { return shapes; }};
        removeQdqPairs(work, pairs, Clipping::OfActivations);
        transaction.commit();
    }
    return model;
}

/// Those that only round. Each is named by its QuantizeLinear.
std::vector<NodeId> activationPairs(const Model& model, const Shapes& shapes) {
    std::vector<NodeId> pairs;
    for (const GraphId graph : model.graphs()) {
        for (const NodeId id : model.nodes(graph)) {
            if (!startsQdqPair(model, id) || isConstant(model, model.node(id).input(0)))
                continue;
            try {
                withoutPairs(model, shapes, {&id, 1});
                pairs.push_back(id);
            } catch (const Error&) {
                continue;
            }
        }
    }
    return pairs;
}

/// All outputs as one sequence, so that they get one figure.
Datum outputsOf(const Model& model, const Shapes& shapes, Runtime& runtime, const ValueData& inputs,
                const RuntimeOptions& options, const Progress& progress) {
    RunSession session(model, shapes, runtime, inputs, modelOutputs(model));
    session.runAll({progress.stop}, options.unoptimised());
    Datum outputs{.kind = Datum::Kind::Sequence};
    for (const ValueId id : modelOutputs(model))
        outputs.items.push_back(session.values().at(id));
    // An index is no signal, and its size would drown the others.
    const auto isIndex = [](const Datum& output) { return isIndexType(output.tensor.type); };
    if (!std::ranges::all_of(outputs.items, isIndex))
        std::erase_if(outputs.items, isIndex);
    return outputs;
}

} // namespace

Comparison compareWithUnquantised(const Model& model, const CompareOptions& options, Runtime& runtime,
                                  const Progress& progress) {
    const Shapes shapes(model, {}, {progress.stop});
    const std::vector<NodeId> pairs = activationPairs(model, shapes);
    if (pairs.empty())
        fail("The model has no QuantizeLinear and DequantizeLinear pair on an activation.");
    const Model plain = withoutPairs(model, shapes, pairs);
    Comparison comparison = compareModels(model, plain, options, runtime, progress.part(0, 0.2), true);

    const Shapes plainShapes(plain, {}, {progress.stop});
    // So many samples keep their outputs from pair to pair. The others are run again, and so cost no memory.
    constexpr std::size_t maxKeptOutputs = 32;
    std::vector<Datum> keptOutputs;
    for (const NodeId id : pairs) {
        progress.part(0.2, 1).report(static_cast<double>(comparison.pairs.size()) / static_cast<double>(pairs.size()));
        std::vector<NodeId> others = pairs;
        std::erase(others, id);
        const Model alone = withoutPairs(model, shapes, others);
        const Shapes itsShapes(alone, {}, {progress.stop});
        PairEffect& effect = comparison.pairs.emplace_back(id);
        SampleStream samples(options.inputs);
        for (std::size_t index = 0; const std::optional<Sample> sample = samples.next(); ++index) {
            const ValueData inputs = makeInputs(model, shapes, sample->inputs).data;
            const bool isKept = index < keptOutputs.size();
            const Datum expected =
                isKept ? keptOutputs[index] : outputsOf(plain, plainShapes, runtime, inputs, options.runtime, progress);
            if (!isKept && index < maxKeptOutputs)
                keptOutputs.push_back(expected);
            const Datum got = outputsOf(alone, itsShapes, runtime, inputs, options.runtime, progress);
            effect.onOutputs.takeWorst(discrepancyOf(expected, got, comparison.tolerance, {progress.stop}));
            effect.topOne.add(expected.items.front().tensor, got.items.front().tensor);
        }
    }
    std::ranges::stable_sort(comparison.pairs, {}, [](const PairEffect& effect) { return effect.onOutputs.sqnr; });
    return comparison;
}

} // namespace graft
