#pragma once

#include <cstdint>
#include <string>

namespace graft {

/// What exporters mean by the name of an input. ONNX has no other way to say it.
struct InputConvention {
    enum class Meaning : std::uint8_t {
        None,
        /// Token ids, or their embeddings.
        Tokens,
        /// 1 for each token or pixel that counts, and 0 for padding.
        Mask,
        /// The reverse of a mask.
        Padding,
        Positions,
        /// Where in the cache the new tokens go.
        CachePositions,
        TokenTypes,
        /// The keys or values of earlier tokens.
        Past,
        /// Whether there is a past.
        UsesPast,
        /// Of each sequence in the batch.
        Lengths,
        /// What a streaming model carries from one step to the next.
        State,
    };

    Meaning meaning = Meaning::None;
    /// What the names of inputs that belong together start with, such as "decoder_". In lower case.
    std::string prefix;
};

InputConvention conventionOf(std::string_view inputName);

/// Whether exporters call the size of a batch so.
bool isBatchName(std::string_view sizeName);

} // namespace graft
