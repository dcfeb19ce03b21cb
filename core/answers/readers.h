#pragma once

#include "core/answers/answer_choice.h"
#include "core/companions/setting_reader.h"

namespace graft {

/// All that the reader of one kind of answer works from. Each reads the first sample of a batch.
struct AnswerSource {
    const Model& model;
    const Companions& companions;
    const Inputs& inputs;
    std::span<const OutputView> outputs;
    const OutputView& output;
    /// The user's, and those of `config.json`.
    SettingReader& settings;

    const Tensor& tensor() const { return *output.tensor; }
    const std::string& name() const { return model.value(output.id).name; }
    /// How many candidates to list.
    std::size_t topCount() const;
    /// Another output, of that rank, whose name holds one of the words. Null if there is none.
    const Tensor* otherOutput(std::string_view words, std::size_t rank) const;
};

// In text_answers.cpp.
Answer readNextToken(const AnswerSource& source);
Answer readMaskedTokens(const AnswerSource& source);
Answer readTokenLabels(const AnswerSource& source);
Answer readSpan(const AnswerSource& source);
Answer readTranscript(const AnswerSource& source);

// In picture_answers.cpp.
Answer readBoxes(const AnswerSource& source);
Answer readMasks(const AnswerSource& source);

} // namespace graft
