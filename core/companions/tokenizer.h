#pragma once

#include "core/companions/companions.h"

namespace graft {

using TokenIds = std::vector<std::int64_t>;

struct EncodedText {
    TokenIds ids;
    /// For each token, the text of the pair that it belongs to, as the model numbers them.
    TokenIds types;
    /// How many tokens there were before they were cut to the limit.
    std::size_t uncutCount = 0;
};

/// The `tokenizer.json` among the companions. Each call throws if the tokenizer fails.
class Tokenizer {
public:
    /// Throws if there is none.
    explicit Tokenizer(const Companions& companions);
    static bool isAmong(const Companions& companions) { return companions.has("tokenizer.json"); }

    /// One text or a pair, with the special tokens that the model expects. A `limit` of 0 cuts nothing.
    EncodedText encode(std::span<const std::string> texts, std::int64_t limit) const;
    /// Without the special tokens.
    std::string decode(std::span<const std::int64_t> ids) const;
    /// Each token by itself. Empty for an id that the vocabulary lacks.
    std::vector<std::string> pieces(std::span<const std::int64_t> ids) const;
    /// The token that `tokenizer_config.json` names under a key such as "mask_token".
    std::optional<std::int64_t> specialToken(const char* key) const;

private:
    QJsonObject ask(const char* task, QJsonObject request) const;
    void followEndSettings(EncodedText& text, std::int64_t limit) const;

    const Companions& m_companions;
};

/// How many tokens the model has positions for. 0 where nothing says.
std::int64_t contextLength(const Companions& companions);

} // namespace graft
