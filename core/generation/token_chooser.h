#pragma once

#include "core/companions/setting_reader.h"
#include "core/companions/tokenizer.h"

#include <random>

namespace graft {

/// Picks each token from its scores, as `generation_config.json` and the user's settings say.
///
/// What a model needs in order to work always holds: its start and end tokens, and those that are forced or suppressed.
/// Matters of taste, such as sampling and penalties, are taken from the file only if the user sets `do_sample`.
class TokenChooser {
public:
    /// Throws, naming it, for a setting that Graft does not implement.
    TokenChooser(const Companions& companions, bool hasEncoder, std::uint64_t seed);

    /// What the decoder of an encoder starts from.
    std::int64_t startToken() const { return m_startToken; }
    /// Whether the token at that position only sets the decoder up, as Whisper's language and task do.
    bool isPreamble(std::size_t position) const { return m_allowed.contains(position); }
    bool isEnd(std::int64_t token) const { return std::ranges::contains(m_endTokens, token); }
    /// A sentence on the settings of the file that were passed over. Empty if there are none.
    const std::string& note() const { return m_note; }

    /// `tokens` are all so far. `isFirst` is true for the first that is no preamble.
    std::int64_t choose(std::vector<float> scores, const TokenIds& tokens, bool isFirst);

private:
    void readPreamble(SettingReader& settings);
    void readTaste(SettingReader& settings);
    void penalizeRepeats(std::vector<float>& scores, const TokenIds& tokens) const;
    std::int64_t sample(std::vector<float> scores);

    std::int64_t m_startToken = 0;
    TokenIds m_endTokens;
    /// By the position, the tokens among which it must choose.
    std::map<std::size_t, TokenIds> m_allowed;
    TokenIds m_suppressed;
    TokenIds m_suppressedAtFirst;

    bool m_samples = false;
    double m_temperature = 1;
    std::size_t m_topCount = 0;
    double m_topShare = 1;
    double m_repetitionPenalty = 1;
    std::size_t m_unrepeatedLength = 0;
    std::mt19937_64 m_random;
    std::string m_note;
};

} // namespace graft
