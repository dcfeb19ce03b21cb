#include "core/jobs/generate_job.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/io/npy.h"

namespace graft {

GenerateResult runJob(const GenerateRequest& request, const JobContext& context) {
    const ModelParts parts = ModelParts::around(request.model, request.path, context.startStage("Opening"));
    const std::unique_ptr<Runtime> runtime = context.runtimes();
    Generator generator(parts, *runtime, request.options, context.startStage("Inferring shapes"));
    GenerateResult result{generator.generate(request.order, context.startStage("Generating"))};
    if (const Shared<GenerationPass>& pass = result.generation.pass; pass && !request.passFile.empty()) {
        NamedTensors tensors;
        for (const auto& [name, datum] : pass->inputs)
            tensors.emplace_back(name, datum.tensor);
        writeNpz(request.passFile, tensors);
    }
    return result;
}

std::string generationSummary(const Generation& generation) {
    std::string summary = counted(generation.tokens.size(), "token");
    if (const std::optional<double> speed = generation.tokensPerSecond())
        summary += formatted(" at {:.1f} a second", *speed);
    switch (generation.ending) {
    case Generation::Ending::MaxTokens:
        return summary + ", up to the limit.";
    case Generation::Ending::ContextFull:
        return summary + ". The model has no room for more.";
    default:
        return summary + ".";
    }
}

QJsonObject GenerateResult::toJson() const {
    constexpr std::array endings{"end_token", "max_tokens", "context_full", "break"};
    QJsonArray tokens;
    for (const std::int64_t token : generation.tokens)
        tokens.append(static_cast<qint64>(token));
    const std::optional<double> speed = generation.tokensPerSecond();
    QJsonObject object{{"tokens", tokens},
                       {"text", json(generation.text)},
                       {"ending", endings.at(std::to_underlying(generation.ending))},
                       {"tokens_per_second", speed ? QJsonValue(*speed) : QJsonValue()}};
    if (generation.pass)
        object["break"] = QJsonObject{{"reason", json(generation.breakReason)},
                                      {"token", static_cast<qint64>(generation.pass->number)}};
    return object;
}

} // namespace graft
