#include "core/answers/answer_reading.h"

#include "core/answers/readers.h"
#include "core/answers/scores.h"
#include "core/base/text.h"
#include "core/samples/file_routing.h"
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
    settings.addSource("Graft's defaults", {{"pooling", "mean"}});
    std::string pooling = lowerCase(settings.text("pooling"));
    if (pooling != "cls" && pooling != "mean" && pooling != "last")
        settings.refuse("pooling", "is none of cls, mean and last, which Graft implements");
    return pooling;
}

Answer readEmbedding(const AnswerSource& source) {
    Answer answer{.kind = AnswerKind::Embedding, .embedding = firstOfBatch(source)};
    const Dims& dims = source.tensor().dims;
    if (dims.size() != 3)
        return answer;
    const std::size_t width = dims[2];
    const std::optional<InputText>& text = source.inputs.text;
    const std::size_t rows = text && std::cmp_equal(text->ids.size(), dims[1]) ? text->count : dims[1];
    const std::string pooling = poolingOf(source);
    const std::size_t first = pooling == "last" ? rows - 1 : 0;
    const std::size_t end = pooling == "cls" ? 1 : rows;
    std::vector<float> pooled(width);
    for (std::size_t row = first; row < end; ++row)
        for (std::size_t column = 0; column < width; ++column)
            pooled[column] += answer.embedding[row * width + column] / static_cast<float>(end - first);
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
