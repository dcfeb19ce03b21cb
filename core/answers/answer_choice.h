#pragma once

#include "core/answers/answer.h"

namespace graft {

/// An output of a model, as far as it is known before or after a run.
struct OutputView {
    ValueId id;
    /// In lower case.
    std::string name;
    int type = dtype::undefined;
    /// With -1 for a size that is not known yet.
    Dims dims;
    /// Null before a run.
    const Tensor* tensor = nullptr;

    bool isFloat() const { return elementType(type).kind == ElementType::Kind::Float; }
    /// Whether its name holds one of these words, which have spaces between them.
    bool isNamed(std::string_view words) const;
};

/// The outputs that are no cache for a later pass.
std::vector<ValueId> answerOutputs(const Model& model);
std::vector<OutputView> viewsBeforeRun(const Model& model, const Shapes& shapes);
/// They borrow from `values`.
std::vector<OutputView> viewsAfterRun(const Model& model, const ValueData& values);

struct SampleKinds {
    bool hasText = false;
    bool hasPicture = false;
    bool hasSound = false;
};

struct AnswerChoice {
    AnswerKind kind = AnswerKind::None;
    /// The one that the answer is mainly read from.
    OutputView output;
};

/// From the outputs' names and shapes and the companions, unless the settings `answer` and `output` say otherwise.
/// Throws if those ask for what no output can give.
AnswerChoice chooseAnswer(const Model& model, std::vector<OutputView> outputs, SampleKinds sample,
                          const Companions& companions);

/// Whether there is reason to read it as a score for each class.
bool holdsClassScores(const Model& model, const OutputView& output, const Companions& companions);
/// The Softmax or Sigmoid that a value comes from, through nodes that only move or round it. Empty if there is none.
std::string squashingOpOf(const Model& model, ValueId id);
/// Whether the model predicts each token from those before it alone.
bool isCausalModel(const Model& model, const Companions& companions);

} // namespace graft
