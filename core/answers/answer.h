#pragma once

#include "core/io/sound_files.h"
#include "core/samples/inputs.h"

#include <QJsonArray>

namespace graft {

enum class AnswerKind : std::uint8_t {
    None,
    Classes,
    NextToken,
    /// What could stand in place of each mask token.
    MaskedTokens,
    TokenLabels,
    /// The part of the second text that answers the first.
    Span,
    /// What a model that was trained with CTC hears.
    Transcript,
    Boxes,
    Masks,
    Sound,
    Embedding,
};
constexpr std::array<std::string_view, 11> answerKindNames{"none",         "classes", "next-token", "masked-tokens",
                                                           "token-labels", "span",    "transcript", "boxes",
                                                           "masks",        "sound",   "embedding"};

/// The model ran, and gave numbers that mean nothing. That is the model's fault, and not the sample's.
class FaultyOutput : public Error {
public:
    using Error::Error;
};

/// A class or a token.
struct Candidate {
    std::int64_t index = 0;
    /// Empty if it has none.
    std::string label;
    double probability = 0;

    /// The label, or else "class 7".
    std::string title() const;
};

struct Ranking {
    /// What is ranked for, such as a token. Empty if it is the whole sample.
    std::string subject;
    /// The likeliest first.
    std::vector<Candidate> top;
};

/// In pixels of the picture as it was given.
struct Detection {
    Candidate candidate;
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;

    /// The area that two share, over the area that they cover.
    double overlapWith(const Detection& other) const;
};

/// A grid over the model's input picture, whose cells belong to regions.
struct RegionMap {
    static constexpr std::int32_t background = -1;

    PictureSize size;
    /// Row after row. Each is a class, or with boxes the number of one, or the background.
    std::vector<std::int32_t> cells;
};

/// What the outputs of a run mean. Only the parts that belong to its kind are set.
struct Answer {
    AnswerKind kind = AnswerKind::None;
    /// One for classes and the next token, and one for each masked or labelled token. For masks, one that holds the
    /// share of the picture which each class covers.
    std::vector<Ranking> rankings;
    /// How many classes there are to choose from.
    std::int64_t classCount = 0;
    std::string text;
    std::vector<Detection> boxes;
    RegionMap regions;
    std::optional<InputPicture> picture;
    Sound sound;
    std::vector<float> embedding;
    /// The cosine between that and the embedding of a second sample.
    std::optional<double> similarity;

    /// For a terminal.
    std::vector<std::string> lines() const;
    /// In a few words, for a cell of a table.
    std::string brief() const;
    QJsonObject toJson() const;
};

QJsonArray candidatesJson(std::span<const Candidate> candidates);
/// "61.3 %".
std::string percentText(double share);
/// With its spaces and line ends made visible where they are all of it.
std::string visibleToken(std::string_view piece);

} // namespace graft
