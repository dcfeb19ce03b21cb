#include "core/quantize/quantize_findings.h"

#include "core/base/text.h"
#include "core/profile/timing.h"
#include "core/quantize/quantize_report.h"

#include <numeric>

namespace graft {
namespace {

using Figure = std::function<std::optional<double>(const ModelVersion&)>;

QuantizeFindings::Column columnOf(std::string_view title, const Figure& figure, std::string (*textOf)(double)) {
    return {std::string(title),
            [figure, textOf](const ModelVersion& version) { return figure(version).transform(textOf).value_or(""); },
            [figure](const ModelVersion& version) { return figure(version).value_or(0); }};
}

Figure scoreFigure(std::optional<Estimate> ModelScores::* score) {
    return [score](const ModelVersion& version) {
        const std::optional<Estimate> estimate = version.judgement ? version.judgement->scores.*score : std::nullopt;
        return estimate ? std::optional(estimate->value) : std::nullopt;
    };
}

} // namespace

std::string RankedLayer::savedText() const {
    if (!savedMs)
        return {};
    return (*savedMs < 0 ? "−" : "") + durationText(std::abs(*savedMs));
}

QuantizeFindings::QuantizeFindings(const QuantizeStudy& study) : isForCpu(study.options().dialect == Dialect::Cpu) {
    versions.push_back({study.original(), {"This is the model as it was."}});
    if (const LossJudge* judge = study.judge()) {
        measure = judge->measure();
        allowedLoss = judge->allowedLoss();
    }
    const std::optional<Speed>& before = study.original().speed;
    const std::optional<Speed>& after = study.tried().front().speed;
    for (const auto& [place, layer] : std::views::enumerate(study.maker().layers())) {
        RankedLayer& ranked = layers.emplace_back(layer.node, layerName(study, place),
                                                  study.maker().ladder(place).front(), study.harmShares().at(place));
        if (isForCpu && before && after && !before->kernels[place].op.empty() && !after->kernels[place].op.empty())
            ranked.savedMs = before->kernels[place].milliseconds - after->kernels[place].milliseconds;
    }
}

void QuantizeFindings::add(const QuantizeStudy& study, ModelVersion version) {
    DescribedVersion described{.sentences = reportSentences(study, version), .kernels = kernelsText(study, version)};
    const auto titleOf = [](const DescribedVersion& each) { return each.version.title; };
    const std::string title = version.title;
    for (int number = 2; std::ranges::contains(versions, version.title, titleOf); ++number)
        version.title = formatted("{} ({})", title, number);
    described.version = std::move(version);
    versions.push_back(std::move(described));
}

Forms QuantizeFindings::firstForms() const {
    return {std::from_range, layers | std::views::transform(&RankedLayer::firstForm)};
}

std::vector<std::size_t> QuantizeFindings::ranking() const {
    std::vector<std::size_t> order(layers.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [this](std::size_t layer) { return layers[layer].harm; });
    return order;
}

std::vector<QuantizeFindings::Column> QuantizeFindings::columns() const {
    const auto size = [](const ModelVersion& version) { return static_cast<double>(version.weightBytes); };
    const auto latency = [](const ModelVersion& version) {
        return version.speed ? std::optional(version.speed->latencyMs) : std::nullopt;
    };
    const auto loss = [](const ModelVersion& version) {
        return version.judgement ? std::optional(version.judgement->loss) : std::nullopt;
    };
    std::vector<Column> all{
        columnOf("Size", size, [](double bytes) { return byteSize(static_cast<std::uint64_t>(bytes)); }),
        columnOf(isForCpu ? "Latency" : "CPU latency", latency, durationText),
        columnOf("Accuracy", scoreFigure(&ModelScores::accuracy), percentText),
        columnOf("Perplexity", scoreFigure(&ModelScores::perplexity),
                 [](double value) { return formatted("{:.2f}", value); }),
        columnOf("Same answer", scoreFigure(&ModelScores::agreement), percentText),
        columnOf("Cosine", scoreFigure(&ModelScores::cosine), [](double value) { return formatted("{:.4f}", value); }),
        columnOf("Loss", loss, lossText)};
    std::erase_if(all, [this](const Column& column) {
        return std::ranges::all_of(
            versions, [&column](const DescribedVersion& each) { return column.textFor(each.version).empty(); });
    });
    return all;
}

} // namespace graft
