#pragma once

#include "core/samples/inputs.h"

namespace graft {

/// The inputs that a text fills.
struct TextFeed {
    InputText text;
    /// The tokens, and their mask and types where the model takes those and they do not follow from the tokens.
    std::vector<std::pair<ValueId, Tensor>> tensors;
    std::vector<std::string> notes;
};

/// The input that takes the ids of tokens, if any. Of an encoder and its decoder in one model, it is the encoder's.
ValueId tokenInputOf(const Model& model);

/// Tokenizes the texts of the spec. They are cut to what the model has room for, and padded where its length is fixed.
TextFeed readTextInput(const Model& model, const InputSpec& spec);

} // namespace graft
