#include "core/quantize/channel_smoothing.h"

#include "core/model/tensor_proto.h"
#include "core/quantize/arithmetic/smoothing.h"
#include "core/quantize/layer_inputs.h"
#include "core/quantize/side_by_side.h"
#include "core/surgery/constants.h"
#include "core/surgery/graph_writer.h"
#include "core/surgery/rewiring.h"
#include "core/tensor/floats.h"

#include <onnx/onnx_pb.h>
#include <onnx_builders.h>

namespace graft {
namespace {

/// An activation that may be smoothed.
struct Site {
    std::vector<const Layer*> readers;
    /// The constants that, divided along their first axis, divide its channels. Empty if it needs a Mul.
    std::vector<Use> makers;
    ChannelRanges ranges;
    SmoothingSearch::Choice choice;

    std::size_t channels() const { return readers.front()->columns * readers.front()->groups / readers.front()->taps; }
    bool isOfConvolutions() const { return readers.front()->kind == Layer::Kind::Convolution; }
};

bool hasOnlyUser(const Model& model, ValueId id) {
    return model.uses(id).size() == 1 && model.returnedBy(id).empty();
}

bool isVectorOf(const Model& model, ValueId id, std::size_t length) {
    const onnx::TensorProto* stored = id && isFixed(model, id) ? storedTensor(model, id) : nullptr;
    return stored && dimsOf(*stored) == Dims{static_cast<std::int64_t>(length)};
}

/// For channels on the last axis: the scale and the shift of a normalization, as one op or spelled out.
std::vector<Use> affineMakers(const Model& model, ValueId id, std::size_t channels) {
    const NodeId maker = model.producer(id);
    if (!maker)
        return {};
    const Node& node = model.node(maker);
    if (node.isOneOf("LayerNormalization RMSNormalization") && isVectorOf(model, node.input(1), channels)) {
        if (!node.input(2))
            return {{maker, 1}};
        return isVectorOf(model, node.input(2), channels) ? std::vector<Use>{{maker, 1}, {maker, 2}}
                                                          : std::vector<Use>();
    }
    for (const std::uint32_t slot : {0U, 1U}) {
        if (!node.isOneOf("Mul Add") || !isVectorOf(model, node.input(slot), channels))
            continue;
        if (node.is("Mul"))
            return {{maker, slot}};
        const ValueId scaled = node.input(1 - slot);
        if (!scaled || !hasOnlyUser(model, scaled) || !model.producer(scaled) ||
            !model.node(model.producer(scaled)).is("Mul"))
            return {};
        std::vector<Use> makers = affineMakers(model, scaled, channels);
        if (!makers.empty())
            makers.push_back({maker, slot});
        return makers;
    }
    return {};
}

/// A positive factor passes through a Relu unchanged, so it can go into the convolution before that.
std::vector<Use> convolutionMakers(const Model& model, ValueId id, std::span<const Layer> layers) {
    NodeId maker = model.producer(id);
    if (maker && model.node(maker).isOneOf("Relu LeakyRelu") && hasOnlyUser(model, model.node(maker).input(0)))
        maker = model.producer(model.node(maker).input(0));
    if (!maker || !model.node(maker).is("Conv") || !std::ranges::contains(layers, maker, &Layer::node))
        return {};
    return model.node(maker).input(2) ? std::vector<Use>{{maker, 1}, {maker, 2}} : std::vector<Use>{{maker, 1}};
}

std::map<ValueId, Site> findSites(const CalibrationTask& task) {
    // Smoothing holds a whole weight in memory.
    constexpr std::size_t largestWeight = 1 << 25;
    const Model& model = task.model;
    std::map<ValueId, Site> sites;
    for (const auto& [layer, form] : std::views::zip(task.layers, task.forms)) {
        const bool ownsWeight = model.node(layer.node).input(1) == layer.weight && hasOnlyUser(model, layer.weight);
        if (wantsIntegerKernel(form) && !layer.isInBody && ownsWeight && layer.weightCount() <= largestWeight)
            sites[layer.input].readers.push_back(&layer);
    }
    const auto isKept = [&task](const Use& use) { return task.options.kept.contains(use.node); };
    for (auto& [id, site] : sites) {
        const auto isUnharmed = [&](const Use& use) {
            return model.node(use.node).is("Shape") ||
                   (use.slot == 0 && std::ranges::contains(site.readers, use.node, &Layer::node));
        };
        if (!model.returnedBy(id).empty() || !std::ranges::all_of(model.uses(id), isUnharmed))
            continue;
        site.makers = site.isOfConvolutions() ? convolutionMakers(model, id, task.layers)
                                              : affineMakers(model, id, site.channels());
        if (std::ranges::any_of(site.makers, isKept))
            site.makers.clear();
    }
    std::erase_if(sites, [](const auto& entry) {
        const Site& site = entry.second;
        const auto isOfOtherKind = [&site](const Layer* layer) { return layer->kind != site.readers.front()->kind; };
        // A Mul between two convolutions would make both leave the integers.
        return std::ranges::any_of(site.readers, isOfOtherKind) || (site.isOfConvolutions() && site.makers.empty());
    });
    return sites;
}

void measureRanges(const CalibrationTask& task, std::map<ValueId, Site>& sites, const Progress& progress) {
    constexpr std::size_t enoughSamples = 32;
    const auto observe = [&sites](std::size_t, const ValueData& values) {
        for (const auto& [id, datum] : values) {
            Site& site = sites.at(id);
            const Dims& dims = datum.tensor.dims;
            const std::size_t inner =
                site.isOfConvolutions() ? elementCount(std::span(dims).subspan(2)).value_or(1) : 1;
            std::vector<float> spare;
            site.ranges.add(viewAsFloats(datum.tensor, spare), site.channels(), inner);
        }
    };
    const std::vector<ValueId> wanted(std::from_range, sites | std::views::keys);
    StagedRun(task.model, wanted, task.runtime, task.shelf, RuntimeOptions::optimised(true))
        .watch(
            task.samples.first(std::min(task.samples.size(), enoughSamples)), observe, [](const Progress&) {},
            progress);
}

/// Multiplies each number of a constant by the factor for its index.
void scaleConstant(Transaction& transaction, Use use, const std::function<float(std::size_t)>& factorAt) {
    const Model& model = transaction.model();
    const ValueId old = model.node(use.node).input(use.slot);
    const Tensor tensor = loadConstant(model, old);
    std::vector<float> numbers = floatsIn(tensor, 0, tensor.count());
    for (std::size_t index = 0; index < numbers.size(); ++index)
        numbers[index] *= factorAt(index);
    feedConstant(transaction, use, floatsTensor(numbers, tensor.dims), model.value(old).name + "_smoothed");
}

void smoothSite(Transaction& transaction, ValueId id, const Site& site) {
    const Model& model = transaction.model();
    const std::vector<float>& factors = site.choice.factors;
    for (const Use& maker : site.makers) {
        const Dims dims = dimsOf(*storedTensor(model, model.node(maker.node).input(maker.slot)));
        const std::size_t perChannel = elementCount(dims).value_or(0) / factors.size();
        scaleConstant(transaction, maker, [&](std::size_t index) { return 1 / factors[index / perChannel]; });
    }
    if (site.makers.empty()) {
        const std::vector<float> inverses(std::from_range,
                                          factors | std::views::transform([](float factor) { return 1 / factor; }));
        GraphWriter graph = GraphWriter::after(transaction, id);
        const ValueId constant = graph.constant(floatsTensor(inverses, {std::ssize(inverses)}), "smoothing");
        const ValueId smoothed = ops::Mul(graph).A(id).B(constant).build();
        for (const Layer* layer : site.readers)
            transaction.setInput(layer->node, 0, smoothed);
    }
    for (const Layer* layer : site.readers) {
        const std::size_t perGroup = layer->weightCount() / layer->groups;
        scaleConstant(transaction, {layer->node, 1}, [&](std::size_t index) {
            if (layer->isStoredByColumn)
                return factors[index / layer->rows];
            return factors[(index / perGroup * layer->columns + index % layer->columns) / layer->taps];
        });
    }
}

} // namespace

std::size_t smoothChannels(const CalibrationTask& task, const Progress& progress) {
    std::map<ValueId, Site> sites = findSites(task);
    if (sites.empty() || task.samples.empty())
        return 0;
    measureRanges(task, sites, progress.part(0, 0.5));
    std::vector<Site*> measured;
    for (Site& site : sites | std::views::values)
        if (site.ranges.count > 0)
            measured.push_back(&site);
    const auto choose = [&](std::size_t index) {
        Site& site = *measured[index];
        SmoothingSearch search(site.ranges);
        for (const Layer* layer : site.readers)
            search.addWeight(readRows(task.model, *layer, 0, layer->rows), layer->rows, layer->groups, layer->taps);
        site.choice = search.best();
    };
    forEachSideBySide(measured.size(), choose, progress.part(0.5, 0.9));

    // A Mul takes time in each run, so it must gain more than a change of constants.
    constexpr double gainForFolding = 1.1;
    constexpr double gainForMul = 2;
    std::size_t count = 0;
    Transaction transaction(task.model);
    for (const auto& [id, site] : sites) {
        progress.check();
        if (site.choice.gain < (site.makers.empty() ? gainForMul : gainForFolding))
            continue;
        smoothSite(transaction, id, site);
        ++count;
    }
    transaction.commit();
    return count;
}

} // namespace graft
