#include "core/quantize/version_maker.h"

#include "core/quantize/channel_smoothing.h"
#include "core/quantize/layer_writer.h"
#include "core/quantize/preparation.h"

namespace graft {

VersionMaker::VersionMaker(Model prepared, const QuantizeOptions& options, std::span<const ShelvedSample> samples,
                           Runtime& runtime, Shelf& shelf, const Progress& progress)
    : m_model(std::move(prepared)), m_options(options) {
    findLayersAndLadders();
    Forms forms = formsAt(0);
    if (std::ranges::all_of(forms, [](Form form) { return form == Form::Float; }))
        throw Error(whyNothingToQuantize(m_model, m_layers, options));
    const double smoothingShare = options.width == Width::Int8 ? 0.25 : 0;
    if (options.width == Width::Int8) {
        m_smoothedCount = smoothChannels({m_model, m_layers, forms, options, samples, runtime, shelf},
                                         progress.part(0, smoothingShare));
        findLayersAndLadders();
        forms = formsAt(0);
    }
    // A tied table needs no weight of its own for now.
    for (const std::size_t table : m_tiedProducts | std::views::keys)
        forms[table] = Form::Float;
    m_calibration =
        calibrate({m_model, m_layers, forms, options, samples, runtime, shelf}, progress.part(smoothingShare, 1));
}

void VersionMaker::findLayersAndLadders() {
    m_layers = findLayers(m_model);
    m_ladders.clear();
    for (const Layer& layer : m_layers)
        m_ladders.push_back(ladderOf(layer, m_options));
    for (const auto& [table, layer] : std::views::enumerate(m_layers)) {
        if (layer.kind != Layer::Kind::Table || m_ladders[table].front() == Form::Float ||
            layer.columns % weightBlockSize != 0)
            continue;
        for (const auto& [product, other] : std::views::enumerate(m_layers)) {
            if (m_ladders[product].front() != Form::FourBitBlocks || !haveEqualWeights(m_model, layer, other))
                continue;
            // Each token's meaning and its score both hang on this weight, and four bits cost it dearly.
            m_ladders[product].front() = Form::EightBitBlocks;
            m_ladders[table] = m_ladders[product];
            m_tiedProducts[table] = product;
            break;
        }
    }
}

Forms VersionMaker::formsAt(std::size_t step) const {
    return {std::from_range, m_ladders | std::views::transform([step](const Ladder& ladder) { return ladder[step]; })};
}

const StoredWeight* VersionMaker::weightOf(std::size_t layer, Form form, const Progress& progress) {
    if (form == Form::Float)
        return nullptr;
    if (m_tiedProducts.contains(layer))
        layer = m_tiedProducts.at(layer);
    if (form == m_ladders[layer].front())
        return m_calibration.weights[layer].get();
    if (m_calibration.weightsIfSpared[layer])
        return m_calibration.weightsIfSpared[layer].get();
    Shared<StoredWeight>& weight = m_laterWeights[{m_layers[layer].weightKey(), form}];
    if (!weight) {
        const RoundedWeight rounded = roundWeight(m_model, m_layers[layer], form, {}, {progress.stop});
        weight = share(storeWeight(m_model, m_layers[layer], form, rounded));
    }
    return weight.get();
}

double VersionMaker::noiseOf(std::size_t layer, Form form, const Progress& progress) {
    const StoredWeight* weight = weightOf(layer, form, progress);
    return weight ? weight->relativeNoise : 0;
}

Model VersionMaker::write(const Forms& forms, const Progress& progress) {
    std::vector<LayerChange> changes;
    changes.reserve(m_layers.size());
    for (std::size_t index = 0; index < m_layers.size(); ++index)
        changes.push_back({m_layers[index], forms[index], weightOf(index, forms[index], progress)});
    return writeLayers(m_model, changes, m_calibration, m_options);
}

} // namespace graft
