#include "core/generation/token_chooser.h"

#include "core/answers/scores.h"
#include "core/base/json.h"
#include "core/base/text.h"

namespace graft {
namespace {

TokenIds tokensIn(SettingReader& settings, const char* name) {
    TokenIds tokens;
    for (const double number : settings.numbers(name))
        tokens.push_back(std::llround(number));
    return tokens;
}

bool isScored(std::int64_t token, std::span<const float> scores) {
    return token >= 0 && token < std::ssize(scores);
}

void suppress(std::span<float> scores, std::span<const std::int64_t> tokens) {
    for (const std::int64_t token : tokens)
        if (isScored(token, scores))
            scores[token] = -INFINITY;
}

/// Whisper's token for a language or a task, which the file's table has under that key.
std::int64_t tokenFromTable(SettingReader& settings, const char* name, const QJsonObject& table, const QString& key) {
    if (!table.contains(key))
        settings.refuse(name, "is none of " + table.keys().join(", ").remove("<|").remove("|>").toStdString());
    return table[key].toInteger();
}

/// The matters of taste, each with the value at which it does nothing.
const std::map<std::string, double>& tasteSettings() {
    static const std::map<std::string, double> settings{{"temperature", 1},
                                                        {"top_k", 0},
                                                        {"top_p", 1},
                                                        {"repetition_penalty", 1},
                                                        {"no_repeat_ngram_size", 0},
                                                        {"num_beams", 1},
                                                        {"min_p", 0},
                                                        {"typical_p", 1},
                                                        {"length_penalty", 1},
                                                        {"min_length", 0},
                                                        {"min_new_tokens", 0},
                                                        {"epsilon_cutoff", 0},
                                                        {"eta_cutoff", 0},
                                                        {"penalty_alpha", 0},
                                                        {"num_beam_groups", 1},
                                                        {"diversity_penalty", 0},
                                                        {"num_return_sequences", 1},
                                                        {"encoder_repetition_penalty", 1},
                                                        {"encoder_no_repeat_ngram_size", 0}};
    return settings;
}

} // namespace

TokenChooser::TokenChooser(const Companions& companions, bool hasEncoder, std::uint64_t seed) : m_random(seed) {
    SettingReader settings(companions, {Companions::File::Generation, Companions::File::Config});
    m_endTokens = tokensIn(settings, "eos_token_id");
    if (m_endTokens.empty() && !settings.isChosenByUser("eos_token_id"))
        if (const std::optional<std::int64_t> token = Tokenizer(companions).specialToken("eos_token"))
            m_endTokens = {*token};
    m_suppressed = tokensIn(settings, "suppress_tokens");
    m_suppressedAtFirst = tokensIn(settings, "begin_suppress_tokens");
    if (hasEncoder)
        readPreamble(settings);
    readTaste(settings);
    // These concern lengths, which the user sets, outputs that Graft does not make, or how transformers itself works.
    settings.refuseOthers(Companions::File::Generation, {"transformers_version",
                                                         "bos_token_id",
                                                         "pad_token_id",
                                                         "decoder_start_token_id",
                                                         "max_length",
                                                         "max_new_tokens",
                                                         "forced_eos_token_id",
                                                         "use_cache",
                                                         "cache_implementation",
                                                         "early_stopping",
                                                         "alignment_heads",
                                                         "max_initial_timestamp_index",
                                                         "prev_sot_token_id",
                                                         "is_multilingual",
                                                         "no_timestamps_token_id",
                                                         "output_attentions",
                                                         "output_hidden_states",
                                                         "output_scores",
                                                         "return_dict_in_generate",
                                                         "renormalize_logits",
                                                         "trust_remote_code"});
}

void TokenChooser::readPreamble(SettingReader& settings) {
    const std::optional<std::int64_t> start = settings.integer("decoder_start_token_id");
    if (!start)
        fail("The companions name no decoder_start_token_id, which the decoder starts from. Set it.");
    m_startToken = *start;
    if (const std::optional<std::int64_t> forced = settings.integer("forced_bos_token_id"))
        m_allowed[1] = {*forced};
    for (const QJsonValue entry : settings.take("forced_decoder_ids").toArray())
        if (entry[1].isDouble())
            m_allowed[entry[0].toInteger()] = {entry[1].toInteger()};

    const QJsonObject languages = settings.peek("lang_to_id").toObject();
    const QJsonObject tasks = settings.peek("task_to_id").toObject();
    const QString language = json(settings.text("language")).toLower().remove("<|").remove("|>");
    if (!language.isEmpty()) {
        m_allowed[1] = {tokenFromTable(settings, "language", languages, "<|" + language + "|>")};
    } else if (!m_allowed.contains(1)) {
        for (const QJsonValue token : languages)
            m_allowed[1].push_back(token.toInteger());
    }
    const QString task = json(settings.text("task")).toLower();
    if (!task.isEmpty() || (!tasks.isEmpty() && !m_allowed.contains(2)))
        m_allowed[2] = {tokenFromTable(settings, "task", tasks, task.isEmpty() ? "transcribe" : task)};
    if (const std::optional<std::int64_t> untimed = settings.integer("no_timestamps_token_id")) {
        const bool isForced = !m_allowed.empty() && m_allowed.rbegin()->second == TokenIds{*untimed};
        if (!isForced)
            m_allowed[m_allowed.empty() ? 1 : m_allowed.rbegin()->first + 1] = {*untimed};
    }
}

void TokenChooser::readTaste(SettingReader& settings) {
    std::vector<std::string> passedOver;
    if (settings.isChosenByUser("do_sample"))
        m_samples = settings.flag("do_sample");
    else if (settings.peek("do_sample").toBool())
        passedOver.emplace_back("do_sample");

    const QStringList implemented{"temperature", "top_k", "top_p", "repetition_penalty", "no_repeat_ngram_size"};
    const QStringList forSampling = implemented.first(3);
    std::map<std::string, double> taken = tasteSettings();
    for (auto& [name, value] : taken) {
        const bool isChosen = settings.isChosenByUser(name.c_str());
        if (!isChosen && settings.peek(name.c_str()).toDouble(value) == value)
            continue;
        if (!isChosen && !m_samples) {
            passedOver.push_back(name);
            continue;
        }
        const double idle = std::exchange(value, settings.number(name.c_str()).value_or(value));
        if (value != idle && !implemented.contains(json(name)))
            settings.refuse(name.c_str(),
                            formatted("is one that Graft does not implement. To go on without it, set {}=null", name));
        if (value != idle && !m_samples && forSampling.contains(json(name)))
            settings.refuse(name.c_str(), "has an effect only with do_sample=true");
        if (value < 0 || value > INT32_MAX || (value == 0 && idle == 1))
            settings.refuse(name.c_str(), "is out of range");
    }
    m_temperature = taken["temperature"];
    m_topCount = static_cast<std::size_t>(taken["top_k"]);
    m_topShare = taken["top_p"];
    m_repetitionPenalty = taken["repetition_penalty"];
    m_unrepeatedLength = static_cast<std::size_t>(taken["no_repeat_ngram_size"]);
    if (!passedOver.empty())
        m_note = formatted("Tokens are chosen greedily, so these settings of the companions are not used: {}. Set "
                           "do_sample=true for them.",
                           joined(passedOver, ", "));
}

void TokenChooser::penalizeRepeats(std::vector<float>& scores, const TokenIds& tokens) const {
    if (m_repetitionPenalty != 1)
        for (const std::int64_t token : std::set(tokens.begin(), tokens.end()))
            if (isScored(token, scores))
                scores[token] *= static_cast<float>(scores[token] < 0 ? m_repetitionPenalty : 1 / m_repetitionPenalty);
    if (m_unrepeatedLength == 0 || tokens.size() < m_unrepeatedLength)
        return;
    const std::span<const std::int64_t> ending = std::span(tokens).last(m_unrepeatedLength - 1);
    for (std::size_t start = 0; start + m_unrepeatedLength <= tokens.size(); ++start)
        if (std::ranges::equal(std::span(tokens).subspan(start, ending.size()), ending))
            suppress(scores, std::span(tokens).subspan(start + ending.size(), 1));
}

std::int64_t TokenChooser::sample(std::vector<float> scores) {
    for (float& score : scores)
        score /= static_cast<float>(m_temperature);
    applySoftmax(scores);
    const std::vector<Candidate> top = likeliest(scores, m_topCount > 0 ? m_topCount : scores.size(), {});
    const double whole = std::ranges::fold_left(top | std::views::transform(&Candidate::probability), 0.0, std::plus());
    std::vector<double> weights;
    for (double sum = 0; weights.size() < top.size() && sum < m_topShare * whole; sum += weights.back())
        weights.push_back(top[weights.size()].probability);
    return top[std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(m_random)].index;
}

std::int64_t TokenChooser::choose(std::vector<float> scores, const TokenIds& tokens, bool isFirst) {
    if (const auto allowed = m_allowed.find(tokens.size()); allowed != m_allowed.end()) {
        for (const std::int64_t token : allowed->second)
            if (!isScored(token, scores))
                fail("The companions force the token {}, and the model scores only {}.", token, scores.size());
        return std::ranges::max(allowed->second, {}, [&scores](std::int64_t token) { return scores[token]; });
    }
    suppress(scores, m_suppressed);
    if (isFirst)
        suppress(scores, m_suppressedAtFirst);
    penalizeRepeats(scores, tokens);
    return m_samples ? sample(std::move(scores)) : static_cast<std::int64_t>(indexOfLargest(scores));
}

} // namespace graft
