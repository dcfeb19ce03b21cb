#include "core/quantize/quantize_report.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/check/target.h"
#include "core/model/naming.h"
#include "core/profile/timing.h"

namespace graft {
namespace {

bool isForCpu(const QuantizeStudy& study) {
    return study.options().dialect == Dialect::Cpu;
}

std::string speedSentence(const QuantizeStudy& study, const ModelVersion& version) {
    // A smaller gain is within the noise of a measurement.
    constexpr double leastGain = 1.05;
    const std::string_view target = dialectTitles.at(std::to_underlying(study.options().dialect));
    const std::optional<Speed>& before = study.original().speed;
    if (!isForCpu(study))
        return formatted("Its speed on {0} was not measured. \"graft profile --provider {0}\" does that.", target);
    if (!before || !version.speed)
        return "Its speed was not measured.";
    const double gain = before->latencyMs / version.speed->latencyMs;
    std::string times = formatted("{} → {}", durationText(before->latencyMs), durationText(version.speed->latencyMs));
    if (const std::optional<double>& textBefore = study.original().textLatencyMs; textBefore && version.textLatencyMs)
        times += formatted(" for one token, and {} → {} for a whole sample,", durationText(*textBefore),
                           durationText(*version.textLatencyMs));
    times += " with one thread on this CPU";
    if (gain < leastGain)
        return formatted("The result is not faster: {}.", times);
    return formatted("It runs {:.2f} times as fast: {}.", gain, times);
}

std::string figureSentence(const QuantizeStudy& study, const LossJudge& judge, const Judgement& judgement) {
    const ModelScores& before = judge.originalScores();
    const ModelScores& after = judgement.scores;
    std::vector<std::string> figures;
    if (after.agreement)
        figures.push_back(formatted("agreement with the original is {}", percentText(after.agreement->value)));
    if (before.accuracy && after.accuracy)
        figures.push_back(
            formatted("accuracy {} → {}", percentText(before.accuracy->value), percentText(after.accuracy->value)));
    if (before.perplexity && after.perplexity)
        figures.push_back(formatted("perplexity {:.2f} → {:.2f}", before.perplexity->value, after.perplexity->value));
    if (after.cosine)
        figures.push_back(formatted("the mean cosine to the original is {:.4f}", after.cosine->value));
    if (judgement.worstError > 0)
        figures.push_back(
            formatted("the output \"{}\" is off by {}", judgement.worstOutput, lossText(judgement.worstError)));
    const SampleSets& sets = study.samples();
    std::string samples = formatted("It was calibrated on {} samples and judged on {} others", sets.calibrating.size(),
                                    sets.judging.size());
    if (judge.rowCount() > sets.judging.size())
        samples = formatted("It was calibrated on {} batches and judged on {} others, which hold {} samples",
                            sets.calibrating.size(), sets.judging.size(), judge.rowCount());
    return figures.empty() ? samples + "." : formatted("{}: {}.", samples, joined(figures, ", "));
}

std::string lossSentence(const LossJudge& judge, const Judgement& judgement) {
    constexpr std::array<std::string_view, 5> meanings{
        "the share of answers that are expected to change", "the share of boxes that change", "the rise in perplexity",
        "1 minus the cosine of the embeddings", "the relative error of the worst output"};
    return formatted("The loss, {}, is {}, and {} is allowed.", meanings.at(std::to_underlying(judge.measure())),
                     lossText(judgement.loss), lossText(judge.allowedLoss()));
}

std::string formsSentence(const QuantizeStudy& study, const ModelVersion& version) {
    std::map<Form, std::size_t> counts;
    for (const Form form : version.forms)
        ++counts[form];
    const auto countText = [](const auto& entry) { return formatted("{} {}", entry.second, nameOf(entry.first)); };
    std::string sentence = formatted("Layers: {}.", joined(counts, ", ", countText));
    if (const std::string kernels = kernelsText(study, version); !kernels.empty())
        sentence += formatted(" {}.", kernels);
    if (const std::size_t smoothed = study.maker().smoothedCount(); smoothed > 0)
        sentence += formatted(" Outliers were smoothed in {}.", counted(smoothed, "activation"));
    return sentence;
}

std::vector<std::string> sparedSentences(const QuantizeStudy& study, const ModelVersion& version) {
    constexpr std::size_t maxListed = 8;
    std::vector<std::size_t> spared;
    for (const auto& [layer, form] : std::views::enumerate(version.forms))
        if (!study.reasonFor(layer, form).empty())
            spared.push_back(layer);
    if (const std::vector<double>& harms = study.harmShares(); !harms.empty())
        std::ranges::stable_sort(spared, std::greater(), [&harms](std::size_t layer) { return harms[layer]; });
    std::vector<std::string> sentences;
    for (const std::size_t layer : spared | std::views::take(maxListed)) {
        const Form form = version.forms[layer];
        std::string_view state = "stays in float";
        if (form == Form::WeightOnly)
            state = "computes in float from 8-bit weights";
        else if (form == Form::EightBitBlocks)
            state = "has 8 bits";
        sentences.push_back(
            formatted("{} {}, since {}.", layerName(study, layer), state, study.reasonFor(layer, form)));
    }
    if (spared.size() > maxListed)
        sentences.push_back(formatted("Of the {} that were spared, the JSON report and the window list all.",
                                      counted(spared.size(), "layer")));
    return sentences;
}

std::vector<std::string> targetSentences(const QuantizeStudy& study, const ModelVersion& version) {
    const std::string_view name = dialectNames.at(std::to_underlying(study.options().dialect));
    const std::optional<Target> target = builtInTarget(name);
    const Problems problems = target ? checkTarget(version.model, Shapes(version.model), *target) : Problems();
    if (problems.empty())
        return {};
    return {
        formatted("The target does not take all of the model. \"check --target {0}\" lists {1}, and \"fit-target {0}\" "
                  "before quantize mends what it can. The first: {2}",
                  name, counted(problems.size(), "problem"), problems.front().message)};
}

QJsonValue estimateJson(const std::optional<Estimate>& estimate) {
    return estimate ? QJsonValue(estimate->value) : QJsonValue();
}

QJsonObject figuresJson(const ModelVersion& version) {
    const ModelScores scores = version.judgement.value_or(Judgement()).scores;
    return {{"weight_bytes", static_cast<qint64>(version.weightBytes)},
            {"latency_ms", version.speed ? QJsonValue(version.speed->latencyMs) : QJsonValue()},
            {"accuracy", estimateJson(scores.accuracy)},
            {"perplexity", estimateJson(scores.perplexity)},
            {"agreement", estimateJson(scores.agreement)},
            {"cosine", estimateJson(scores.cosine)}};
}

} // namespace

std::string lossText(double share) {
    if (!std::isfinite(share))
        return "NaN or Inf";
    return share < 0.01 ? formatted("{:.2g} %", 100 * share) : percentText(share);
}

std::string layerName(const QuantizeStudy& study, std::size_t layer) {
    const Model& model = study.maker().floatModel();
    const NodeId id = study.maker().layers()[layer].node;
    const GraphId graph = model.node(id).graph;
    return nodeReference(model, id) + (graph == model.main() ? "" : " in " + graphPath(model, graph));
}

std::string kernelsText(const QuantizeStudy& study, const ModelVersion& version) {
    if (!version.speed || version.forms.empty() || !isForCpu(study))
        return {};
    std::size_t meant = 0;
    std::size_t seen = 0;
    for (const auto& [layer, form, kernel] :
         std::views::zip(study.maker().layers(), version.forms, version.speed->kernels)) {
        if (layer.kind == Layer::Kind::Table)
            continue;
        ++meant;
        seen += kernel.isInteger() ? 1 : 0;
    }
    return formatted("The runtime has integer kernels for {} of {}", seen, counted(meant, "layer"));
}

std::vector<std::string> reportSentences(const QuantizeStudy& study, const ModelVersion& version) {
    // With fewer, a loss is known to within a factor of two or so.
    constexpr std::size_t fewSamples = 20;
    std::vector<std::string> sentences{
        speedSentence(study, version),
        formatted("The weights take {} → {}.", byteSize(study.original().weightBytes), byteSize(version.weightBytes))};
    if (const LossJudge* judge = study.judge(); judge && version.judgement) {
        sentences.push_back(figureSentence(study, *judge, *version.judgement));
        sentences.push_back(lossSentence(*judge, *version.judgement));
        if (judge->rowCount() < fewSamples && judge->measure() != LossMeasure::Perplexity)
            sentences.emplace_back("So few samples give only a rough figure. About 100 would do.");
    } else {
        sentences.emplace_back("No samples were given, so the answers were not checked, and only what needs no "
                               "calibration was done. With samples it is checked, and is often faster and closer.");
    }
    if (version.forms.empty())
        return sentences;
    sentences.push_back(formsSentence(study, version));
    sentences.append_range(sparedSentences(study, version));
    sentences.append_range(study.notes());
    sentences.append_range(targetSentences(study, version));
    return sentences;
}

std::string refusalText(const QuantizeStudy& study, const ModelVersion& version) {
    const LossJudge& judge = *study.judge();
    const Judgement judgement = version.judgement.value_or(Judgement());
    std::string cause = lossSentence(judge, judgement);
    if (judgement.loss <= judge.allowedLoss())
        cause = formatted("The output \"{}\" is off by {}, and {} is allowed.", judgement.worstOutput,
                          lossText(judgement.worstError), lossText(judge.allowedError()));
    return formatted("No quantized version holds the loss, so the model stays as it is. The closest was {}. {} Allow "
                     "more with --max-loss, or try to-fp16.",
                     version.title, cause);
}

QJsonObject reportJson(const QuantizeStudy& study, const ModelVersion& version) {
    QJsonArray layers;
    for (const auto& [layer, form] : std::views::enumerate(version.forms)) {
        const bool isSeen = version.speed && isForCpu(study) && !version.speed->kernels[layer].op.empty();
        layers.append(
            QJsonObject{{"name", json(layerName(study, layer))},
                        {"form", json(nameOf(form))},
                        {"reason", json(study.reasonFor(layer, form))},
                        {"kernel", isSeen ? QJsonValue(json(version.speed->kernels[layer].op)) : QJsonValue()},
                        {"harm", study.harmShares().empty() ? QJsonValue() : QJsonValue(study.harmShares()[layer])}});
    }
    QJsonObject report{{"before", figuresJson(study.original())},
                       {"after", figuresJson(version)},
                       {"calibrated_on", static_cast<qint64>(study.samples().calibrating.size())},
                       {"judged_on", static_cast<qint64>(study.samples().judging.size())},
                       {"loss", QJsonValue()},
                       {"layers", layers}};
    if (const LossJudge* judge = study.judge(); judge && version.judgement)
        report["loss"] = QJsonObject{{"measure", json(lossMeasureNames.at(std::to_underlying(judge->measure())))},
                                     {"value", version.judgement->loss},
                                     {"allowed", judge->allowedLoss()}};
    return report;
}

} // namespace graft
