#include "core/jobs/eval_report.h"

#include "core/base/json.h"
#include "core/base/text.h"

namespace graft {
namespace {

constexpr std::array<FigureColumn, 6> allFigures{{
    {"accuracy", "Accuracy", "The share of samples whose likeliest class is their label", &ModelScores::accuracy,
     FigureColumn::Form::Share},
    {"accuracy_change", "Change", "In accuracy against the first model, on the same samples, in points",
     &ModelScores::accuracyChange, FigureColumn::Form::Points, true},
    {"perplexity", "Perplexity", "Over all tokens of the texts; lower is better", &ModelScores::perplexity,
     FigureColumn::Form::Number},
    {"correlation", "Spearman", "How well the similarities rank the pairs by their scores", &ModelScores::correlation,
     FigureColumn::Form::Number},
    {"agreement", "Agreement", "The share of answers that are those of the first model", &ModelScores::agreement,
     FigureColumn::Form::Share, true},
    {"cosine", "Cosine", "The mean cosine between its output and that of the first model", &ModelScores::cosine,
     FigureColumn::Form::Number, true},
}};

QJsonObject modelJson(const ModelScores& model) {
    QJsonObject object{{"path", json(model.path)}, {"faults", static_cast<qint64>(model.faults)}};
    for (const FigureColumn& column : allFigures) {
        const std::optional<Estimate>& figure = model.*column.figure;
        object[column.key] = figure ? QJsonValue(figure->value) : QJsonValue();
        object[column.key + QString("_interval")] =
            figure ? QJsonValue(QJsonArray{figure->low, figure->high}) : QJsonValue();
    }
    return object;
}

QJsonObject notableJson(const NotableSample& sample) {
    return {{"name", json(sample.name)},
            {"row", sample.row > 0 ? QJsonValue(static_cast<qint64>(sample.row)) : QJsonValue()},
            {"input", json(sample.content())},
            {"label", sample.label.empty() ? QJsonValue() : json(sample.label)},
            {"answers", jsonList(sample.answers)}};
}

double figureFor(const ModelScores& model, const std::optional<Estimate>& figure, std::string_view name) {
    if (!figure && model.faults == 0)
        fail("{} has no {} on these samples, so the threshold on it cannot be judged.", model.path, name);
    return figure ? figure->value : NAN;
}

} // namespace

std::string FigureColumn::textFor(const ModelScores& model) const {
    const std::optional<Estimate>& estimate = model.*figure;
    if (!estimate)
        return {};
    const auto number = [this](double value) {
        if (form == Form::Number)
            return std::abs(value) < 2 ? formatted("{:.4f}", value) : formatted("{:.2f}", value);
        return form == Form::Points ? formatted("{:+.1f}", 100 * value) : formatted("{:.1f}", 100 * value);
    };
    std::string value = number(estimate->value) + (form == Form::Share ? " %" : "");
    if (!std::isfinite(estimate->high) || number(estimate->low) == number(estimate->high))
        return value;
    return formatted("{} ({} to {})", value, number(estimate->low), number(estimate->high));
}

std::vector<FigureColumn> figureColumnsOf(const EvalResult& result) {
    std::vector<FigureColumn> columns;
    for (const FigureColumn& column : allFigures)
        if (std::ranges::any_of(result.models,
                                [&column](const ModelScores& model) { return (model.*column.figure).has_value(); }))
            columns.push_back(column);
    return columns;
}

std::string evalSummary(const EvalResult& result) {
    const std::string samples = counted(result.samples, "sample");
    if (figureColumnsOf(result).empty())
        return formatted("Ran {}, with nothing to judge by. Accuracy needs labels, and agreement a second model.",
                         samples);
    std::string summary = formatted("On {}. In brackets is the 95 % confidence interval.", samples);
    if (result.models.back().agreement)
        summary += formatted(" The answer changed for {}.", result.notableCount);
    return summary;
}

std::vector<std::string> failedGates(const EvalResult& result, const EvalGates& gates) {
    // A share such as 0.1 is not exact in binary, and a figure that equals its threshold meets it.
    constexpr double rounding = 1e-9;
    std::vector<std::string> failures;
    const auto hold = [&](const ModelScores& model, std::string_view name, double figure, double limit, bool isLeast) {
        if (isLeast ? figure >= limit - rounding : figure <= limit + rounding)
            return;
        failures.push_back(formatted("The {} of {} is {:.4g}, which is {} {}.", name, model.path, figure,
                                     isLeast ? "below" : "above", limit));
    };
    for (const ModelScores& model : result.models) {
        const bool isFirst = &model == &result.models.front();
        if (gates.minAccuracy)
            hold(model, "accuracy", figureFor(model, model.accuracy, "accuracy"), *gates.minAccuracy, true);
        if (gates.maxPerplexity)
            hold(model, "perplexity", figureFor(model, model.perplexity, "perplexity"), *gates.maxPerplexity, false);
        if (gates.maxAccuracyDrop && !isFirst)
            hold(model, "drop in accuracy", -figureFor(model, model.accuracyChange, "accuracy"), *gates.maxAccuracyDrop,
                 false);
        if (gates.minAgreement && !isFirst)
            hold(model, "agreement", figureFor(model, model.agreement, "agreement"), *gates.minAgreement, true);
    }
    if (gates.isAnySet() && result.skippedCount > 0)
        failures.push_back(formatted("The thresholds hold for all samples or not at all, and {} could not be used.",
                                     result.skippedCount));
    return failures;
}

std::string NotableSample::content() const {
    std::vector<std::string> parts = texts;
    for (const std::filesystem::path& file : files)
        parts.push_back(file.filename().string());
    return joined(parts, " | ");
}

QJsonObject EvalResult::toJson() const {
    QJsonArray figures;
    for (const ModelScores& model : models)
        figures.append(modelJson(model));
    QJsonArray listed;
    for (const NotableSample& sample : notable)
        listed.append(notableJson(sample));
    const QString listName = models.size() > 1 ? "changed" : "wrong";
    return {{"models", figures},
            {"samples", static_cast<qint64>(samples)},
            {listName, listed},
            {listName + "_count", static_cast<qint64>(notableCount)},
            {"skipped", skippedJson(skipped)},
            {"skipped_count", static_cast<qint64>(skippedCount)},
            {"remarks", jsonList(remarks)},
            {"failed_thresholds", jsonList(failedGates)}};
}

} // namespace graft
