#include "core/document/tryout_engine.h"

#include "core/base/text.h"
#include "core/infer/summary.h"
#include "core/samples/input_notes.h"
#include "core/samples/sample_stream.h"

namespace graft {
namespace {

Tensor previewOf(const InputSpec& spec, const InputPicture& picture) {
    constexpr std::int64_t longestSide = 1600;
    const auto sizeFor = [](PictureSize own) {
        const std::int64_t longer = std::max({own.height, own.width, longestSide});
        return PictureSize{std::max<std::int64_t>(1, own.height * longestSide / longer),
                           std::max<std::int64_t>(1, own.width * longestSide / longer)};
    };
    return spec.readImage(picture.file, {.background = spec.image.background}, sizeFor).pixels;
}

std::string summaryOfSample(const Model& model, const Inputs& inputs) {
    std::vector<std::string> parts;
    if (inputs.text)
        parts.push_back(counted(inputs.text->count, "token") + ".");
    if (inputs.sound)
        parts.push_back(formatted("{:.1f} s of sound.", inputs.sound->seconds));
    if (inputs.picture) {
        const PicturePlacement& placement = inputs.picture->placement;
        parts.push_back(formatted("{}×{} pixels, given as {}×{}.", placement.own.width, placement.own.height,
                                  placement.window.width, placement.window.height));
    }
    if (!inputs.generated.empty())
        parts.push_back(inputSummary(model, inputs));
    else if (!inputs.derived.empty())
        parts.emplace_back("The other inputs follow from that.");
    return joined(parts, " ");
}

/// What each token adds to the text. One that holds part of a character adds nothing until that is whole.
std::vector<std::string> stretchesOf(const Companions& companions, const TokenIds& tokens, const std::string& prompt) {
    // Decoding starts a few tokens back, which shows whether a space comes first.
    constexpr std::size_t context = 8;
    const Tokenizer tokenizer(companions);
    TokenIds all = prompt.empty() ? TokenIds() : tokenizer.encode(std::array{prompt}, 0).ids;
    std::size_t settled = all.size();
    std::vector<std::string> stretches;
    for (const std::int64_t token : tokens) {
        all.push_back(token);
        const std::size_t first = settled - std::min(settled, context);
        const std::string before = tokenizer.decode(std::span(all).subspan(first, settled - first));
        const std::string after = tokenizer.decode(std::span(all).subspan(first));
        const bool isWhole = !after.ends_with("\uFFFD");
        stretches.push_back(isWhole && after.size() > before.size() ? after.substr(before.size()) : "");
        if (isWhole)
            settled = all.size();
    }
    return stretches;
}

} // namespace

void TryoutEngine::end() {
    m_answerer.reset();
    m_generator.reset();
    m_runtime.reset();
    m_version.reset();
}

void TryoutEngine::catchUp(const Setup& setup) {
    constexpr std::uint64_t largestLoadedTwice = 1'000'000'000;
    if (m_version == setup.version)
        return;
    end();
    m_runtime = m_runtimes();
    m_hasRoomForBoth = summarise(setup.shapeWork.model).weightBytes < largestLoadedTwice;
    m_version = setup.version;
}

TryoutReport TryoutEngine::answer(const Setup& setup, InputSpec spec, const Progress& progress) {
    catchUp(setup);
    if (!m_hasRoomForBoth)
        m_generator.reset();
    if (!m_answerer)
        m_answerer = std::make_unique<Answerer>(setup.shapeWork.model, setup.shapeWork.run({progress.stop}), *m_runtime,
                                                setup.options);
    spec = firstSample(spec);
    const PreparedSample sample = m_answerer->prepare(spec);
    TryoutReport report{.answer = m_answerer->answer(sample, m_answerer->run(sample.inputs, progress), progress),
                        .sampleSummary = summaryOfSample(m_answerer->model(), sample.inputs),
                        .notes = sample.inputs.adaptations};
    report.canGenerate = report.answer.kind == AnswerKind::NextToken;
    if (sample.inputs.picture)
        report.photo = previewOf(spec, *sample.inputs.picture);
    return report;
}

TryoutReport TryoutEngine::generate(const Setup& setup, const GenerationOrder& order, const Progress& progress) {
    catchUp(setup);
    if (!m_hasRoomForBoth)
        m_answerer.reset();
    const Progress quiet{progress.stop};
    if (!m_generator)
        m_generator = std::make_unique<Generator>(ModelParts::around(setup.shapeWork.model, setup.path, quiet),
                                                  *m_runtime, setup.options, quiet);
    const Generation generation = m_generator->generate(order, progress);
    const bool continuesText = !m_generator->answersEncoder() && !order.inputs.texts.empty();
    return {.canGenerate = true,
            .generation = generation,
            .pieces = stretchesOf(order.inputs.companions(), generation.tokens,
                                  continuesText ? order.inputs.texts.front() : "")};
}

} // namespace graft
