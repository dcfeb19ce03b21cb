#include "core/answers/answer_reading.h"

#include "core/answers/readers.h"
#include "core/answers/scores.h"
#include "core/base/text.h"
#include "core/samples/file_routing.h"
#include "core/samples/input_conventions.h"
#include "core/samples/sound_input.h"
#include "core/tensor/floats.h"

#include <numeric>

namespace graft {
namespace {

std::vector<float> firstOfBatch(const AnswerSource& source) {
    const Tensor& tensor = source.tensor();
    const std::size_t batch = tensor.dims.size() > 1 ? std::max<std::int64_t>(tensor.dims[0], 1) : 1;
    std::vector<float> numbers = floatsIn(tensor, 0, tensor.count() / batch);
    requireNumbers(numbers, source.name());
    return numbers;
}

/// For a softmax that is spelled out, or lies in a body. Logits may sum to 1 by chance, so known ones do not count.
bool areProbabilities(const AnswerSource& source, std::span<const float> scores) {
    constexpr double rounding = 1e-3;
    const NodeId maker = source.model.producer(source.output.id);
    if (source.output.isNamed("logit") || (maker && source.model.node(maker).isOneOf("Gemm MatMul Add Conv")))
        return false;
    return scores.size() > 1 && std::ranges::min(scores) >= 0 &&
           std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < rounding;
}

Answer readClasses(const AnswerSource& source) {
    std::vector<float> scores = firstOfBatch(source);
    const std::string squashing = squashingOpOf(source.model, source.output.id);
    const std::string problem = source.settings.text("problem_type");
    if (problem == "regression")
        return {.kind = AnswerKind::None};
    const bool isSquashed = squashing == "Softmax" || squashing == "Sigmoid" || areProbabilities(source, scores);
    if (!isSquashed && (problem == "multi_label_classification" || scores.size() == 1))
        applySigmoid(scores);
    else if (!isSquashed)
        applySoftmax(scores);
    const ClassNames classes = ClassNames::of(source.companions, std::ssize(scores));
    return {.kind = AnswerKind::Classes,
            .rankings = {{.top = likeliest(scores, source.topCount(), classes)}},
            .classCount = std::ssize(scores)};
}

/// "cls", "mean" or "last", as the settings or sentence-transformers' file say.
std::string poolingOf(const AnswerSource& source) {
    const std::map<QString, const char*> modes{
        {"pooling_mode_cls_token", "cls"}, {"pooling_mode_mean_tokens", "mean"}, {"pooling_mode_lasttoken", "last"}};
    SettingReader settings(source.companions, {});
    const QJsonObject file = source.companions.read(Companions::File::Pooling);
    QStringList switchedOn;
    for (const QString& key : file.keys())
        if (key.startsWith("pooling_mode") && file[key].toBool())
            switchedOn.append(modes.contains(key) ? modes.at(key) : key);
    if (!switchedOn.isEmpty())
        settings.addSource(std::string(Companions::nameOf(Companions::File::Pooling)),
                           {{"pooling", switchedOn.join('+')}});
    // These vision transformers are trained to sum a picture up in their first token.
    const QString family = source.companions.read(Companions::File::Config).value("model_type").toString();
    const bool hasClassToken =
        family.startsWith("dino") || family.startsWith("vit") || family == "deit" || family == "clip_vision_model";
    settings.addSource("Graft's defaults", {{"pooling", hasClassToken ? "cls" : "mean"}});
    std::string pooling = lowerCase(settings.text("pooling"));
    if (pooling != "cls" && pooling != "mean" && pooling != "last")
        settings.refuse("pooling", "is none of cls, mean and last, which Graft implements");
    return pooling;
}

/// The places along the second axis of the output that are no padding, in the first row of the batch.
std::vector<std::size_t> tokensThatCount(const AnswerSource& source) {
    const Dims& dims = source.tensor().dims;
    std::vector<std::size_t> tokens(dims[1]);
    std::ranges::iota(tokens, 0);
    if (const std::optional<InputText>& text = source.inputs.text; text && text->ids.size() == tokens.size()) {
        tokens.resize(text->count);
        return tokens;
    }
    for (const auto& [id, datum] : source.inputs.data) {
        const bool isMask = conventionOf(source.model.value(id).name).meaning == InputConvention::Meaning::Mask;
        if (isMask && datum.tensor.dims == Dims{dims[0], dims[1]} && datum.tensor.count() > 0)
            std::erase_if(tokens, [&datum](std::size_t token) { return datum.tensor.numberAt(token) == 0; });
    }
    return tokens;
}

Answer readEmbedding(const AnswerSource& source) {
    Answer answer{.kind = AnswerKind::Embedding, .embedding = firstOfBatch(source)};
    const Dims& dims = source.tensor().dims;
    if (dims.size() != 3)
        return answer;
    const std::size_t width = dims[2];
    std::vector<std::size_t> tokens = tokensThatCount(source);
    const std::string pooling = poolingOf(source);
    if (pooling != "mean" && !tokens.empty())
        tokens = {pooling == "cls" ? tokens.front() : tokens.back()};
    std::vector<float> pooled(width);
    for (const std::size_t token : tokens)
        for (std::size_t column = 0; column < width; ++column)
            pooled[column] += answer.embedding[token * width + column] / static_cast<float>(tokens.size());
    answer.embedding = std::move(pooled);
    return answer;
}

Answer readWave(const AnswerSource& source) {
    return {.kind = AnswerKind::Sound, .sound = {firstOfBatch(source), samplingRateOf(source.companions).value_or(0)}};
}

} // namespace

std::size_t AnswerSource::topCount() const {
    constexpr std::int64_t usual = 5;
    return settings.isChosenByUser("top") ? settings.integer("top", 1).value_or(usual) : usual;
}

const Tensor* AnswerSource::otherOutput(std::string_view words, std::size_t rank) const {
    for (const OutputView& other : outputs)
        if (other.id != output.id && other.dims.size() == rank && elementType(other.type).isReal() &&
            (words.empty() || other.isNamed(words)))
            return other.tensor;
    return nullptr;
}

Answer readAnswer(const Model& model, const Companions& companions, const Inputs& inputs, const ValueData& values) {
    // In the order of AnswerKind, after None.
    constexpr std::array readers{readClasses,    readNextToken, readMaskedTokens, readTokenLabels, readSpan,
                                 readTranscript, readBoxes,     readMasks,        readWave,        readEmbedding};
    const std::vector<OutputView> outputs = viewsAfterRun(model, values);
    const SampleKinds kinds{inputs.text.has_value(), inputs.picture.has_value(), inputs.sound.has_value()};
    const AnswerChoice choice = chooseAnswer(model, outputs, kinds, companions);
    if (choice.kind == AnswerKind::None)
        return {};
    SettingReader settings(companions, {Companions::File::Config});
    return readers.at(std::to_underlying(choice.kind) -
                      1)({model, companions, inputs, outputs, choice.output, settings});
}

std::vector<Candidate> topClassesOf(const Model& model, const Companions& companions, const OutputView& output) {
    if (!holdsClassScores(model, output, companions))
        return {};
    SettingReader settings(companions, {Companions::File::Config});
    try {
        const Answer answer = readClasses({model, companions, {}, {}, output, settings});
        return answer.rankings.empty() ? std::vector<Candidate>() : answer.rankings.front().top;
    } catch (const FaultyOutput&) {
        return {};
    }
}

std::optional<InputSpec> takeSecondSample(const Model& model, const Shapes& shapes, InputSpec& spec) {
    const bool hasTwoTexts = spec.texts.size() == 2;
    const bool hasTwoFiles = spec.files.size() == 2 && pictureInputsOf(model).size() + soundInputsOf(model).size() == 1;
    if (!hasTwoTexts && !hasTwoFiles)
        return std::nullopt;
    const SampleKinds kinds{.hasText = hasTwoTexts, .hasPicture = hasTwoFiles && isImageFile(spec.files.front())};
    if (chooseAnswer(model, viewsBeforeRun(model, shapes), kinds, spec.companions()).kind != AnswerKind::Embedding)
        return std::nullopt;
    InputSpec second = spec;
    if (hasTwoTexts) {
        spec.texts.pop_back();
        second.texts.erase(second.texts.begin());
    } else {
        spec.files.pop_back();
        second.files.erase(second.files.begin());
    }
    return second;
}

} // namespace graft
