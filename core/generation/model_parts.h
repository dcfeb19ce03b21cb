#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

#include <filesystem>

namespace graft {

/// The models that it takes to generate. Optimum exports an encoder and its decoder as several files.
struct ModelParts {
    struct Part {
        Model model;
        /// It is the one that the user named, and not one that was found beside it.
        bool isOwn = false;
    };

    std::optional<Part> encoder;
    /// It makes the first token.
    Part decoder;
    /// It takes the cache and makes the later tokens, where the first decoder cannot.
    std::optional<Part> laterDecoder;

    /// `model` may be any of them. The others are opened from its folder, by Optimum's names: `encoder_model`,
    /// `decoder_model`, `decoder_with_past_model` and `decoder_model_merged`, with any ending such as `_fp16`.
    static ModelParts around(const Model& model, const std::filesystem::path& path, const Progress& progress);
};

/// Whether it takes what an encoder has made.
bool isDecoderOfPair(const Model& model);
/// Whether it is an encoder or its decoder, and the other lies beside it.
bool isPartOfPair(const Model& model, const std::filesystem::path& path);

/// For the folder of an export: the file to start from. Any other path is returned as it is.
std::filesystem::path modelFileIn(const std::filesystem::path& path);

} // namespace graft
