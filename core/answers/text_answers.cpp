// The answers that are told in tokens.

#include "core/answers/readers.h"
#include "core/answers/scores.h"
#include "core/base/text.h"

namespace graft {
namespace {

const InputText& textOf(const AnswerSource& source) {
    if (!source.inputs.text)
        fail("This answer needs a text.");
    return *source.inputs.text;
}

std::vector<Candidate> likeliestTokens(const AnswerSource& source, std::size_t row) {
    std::vector<float> scores = scoreRow(source.tensor(), row, source.name());
    applySoftmax(scores);
    std::vector<Candidate> top = likeliest(scores, source.topCount(), {});
    const TokenIds ids(std::from_range, top | std::views::transform(&Candidate::index));
    for (auto&& [candidate, piece] : std::views::zip(top, Tokenizer(source.companions).pieces(ids)))
        candidate.label = piece;
    return top;
}

void requireRowForEachToken(const AnswerSource& source) {
    const std::size_t count = textOf(source).ids.size();
    if (std::cmp_not_equal(source.tensor().dims[1], count))
        fail("The output \"{}\" is {}, so it has no row for each of the {}.", source.name(),
             dimsText(source.tensor().dims), counted(count, "token"));
}

} // namespace

Answer readNextToken(const AnswerSource& source) {
    const Dims& dims = source.tensor().dims;
    // A model may give only its last rows, and one of a fixed length has padding after the text.
    const std::size_t rows = dims.size() == 3 ? dims[1] : 1;
    const std::size_t row = std::min(rows, textOf(source).count) - 1;
    return {.kind = AnswerKind::NextToken, .rankings = {{.top = likeliestTokens(source, row)}}};
}

Answer readMaskedTokens(const AnswerSource& source) {
    requireRowForEachToken(source);
    const std::optional<std::int64_t> mask = Tokenizer(source.companions).specialToken("mask_token");
    Answer answer{.kind = AnswerKind::MaskedTokens};
    for (const auto& [position, token] : std::views::enumerate(textOf(source).ids))
        if (token == mask)
            answer.rankings.emplace_back(formatted("Mask {}", answer.rankings.size() + 1),
                                         likeliestTokens(source, position));
    return answer;
}

Answer readTokenLabels(const AnswerSource& source) {
    requireRowForEachToken(source);
    const InputText& text = textOf(source);
    const Tokenizer tokenizer(source.companions);
    const ClassNames classes = ClassNames::of(source.companions, source.tensor().dims.back());
    std::vector<std::optional<std::int64_t>> markers;
    for (const char* key : {"cls_token", "sep_token", "bos_token", "eos_token"})
        markers.push_back(tokenizer.specialToken(key));

    Answer answer{.kind = AnswerKind::TokenLabels};
    const std::vector<std::string> pieces = tokenizer.pieces(text.ids);
    for (std::size_t position = 0; position < text.count; ++position) {
        if (std::ranges::contains(markers, text.ids[position]))
            continue;
        std::vector<float> scores = scoreRow(source.tensor(), position, source.name());
        applySoftmax(scores);
        answer.rankings.emplace_back(visibleToken(pieces[position]), likeliest(scores, 1, classes));
    }
    return answer;
}

Answer readSpan(const AnswerSource& source) {
    constexpr std::size_t longestSpan = 15;
    requireRowForEachToken(source);
    const Tensor* endTensor = source.otherOutput("end", 2);
    if (!endTensor || endTensor->dims != source.tensor().dims)
        fail("The model has no output for the end of a span, to go with \"{}\".", source.name());
    const std::vector<float> starts = scoreRow(source.tensor(), 0, source.name());
    const std::vector<float> ends = scoreRow(*endTensor, 0, source.name());

    const Tokenizer tokenizer(source.companions);
    const std::span<const std::int64_t> ids = std::span(textOf(source).ids).first(textOf(source).count);
    const auto separator = std::ranges::find(ids, tokenizer.specialToken("sep_token"));
    const std::size_t firstOfContext = separator - ids.begin() + 1;
    if (firstOfContext + 1 >= ids.size())
        fail("This model takes a pair: a question, and then the text that holds its answer.");
    std::pair best{firstOfContext, firstOfContext};
    for (std::size_t start = firstOfContext; start + 1 < ids.size(); ++start)
        for (std::size_t end = start; end + 1 < ids.size() && end < start + longestSpan; ++end)
            if (starts[start] + ends[end] > starts[best.first] + ends[best.second])
                best = {start, end};
    const std::string text = tokenizer.decode(ids.subspan(best.first, best.second - best.first + 1));
    return {.kind = AnswerKind::Span, .text = std::string(trimmed(text))};
}

Answer readTranscript(const AnswerSource& source) {
    std::map<std::int64_t, QString> letters;
    for (const auto& [letter, id] : source.companions.read(Companions::File::Vocabulary).asKeyValueRange())
        if (id.isDouble())
            letters[id.toInteger()] = letter.toString();
    if (letters.empty())
        fail("A transcript needs a vocab.json among the companions that gives each letter its number.");
    const QString space =
        source.companions.read(Companions::File::TokenizerConfig).value("word_delimiter_token").toString("|");
    const std::int64_t blank = source.settings.integer("pad_token_id").value_or(0);

    QString text;
    std::int64_t previous = blank;
    for (std::int64_t frame = 0; frame < source.tensor().dims[1]; ++frame) {
        const auto id = static_cast<std::int64_t>(indexOfLargest(scoreRow(source.tensor(), frame, source.name())));
        if (std::exchange(previous, id) != id && id != blank)
            text += letters[id] == space ? " " : letters[id];
    }
    return {.kind = AnswerKind::Transcript, .text = text.simplified().toStdString()};
}

} // namespace graft
