#include "core/companions/tokenizer.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/companions/setting_reader.h"
#include "core/companions/tokenizer_process.h"
#include "core/io/output_guard.h"
#include "core/io/state_folder.h"

namespace graft {
namespace {

QJsonArray idsJson(std::span<const std::int64_t> ids) {
    QJsonArray list;
    for (const std::int64_t id : ids)
        list.append(static_cast<qint64>(id));
    return list;
}

TokenIds idsIn(const QJsonValue& list) {
    TokenIds ids;
    for (const QJsonValue id : list.toArray())
        ids.push_back(id.toInteger());
    return ids;
}

} // namespace

Tokenizer::Tokenizer(const Companions& companions) : m_companions(companions) {
    if (!isAmong(companions))
        fail(
            "Text needs a tokenizer.json, and there is none {}. Name the folder that holds it with --config, or in the "
            "settings of the Try panel.",
            companions.folder().empty() ? "beside the model or one folder up" : "in " + companions.folder().string());
    OutputGuard::noteRead(companions.folder() / "tokenizer.json");
}

QJsonObject Tokenizer::ask(const char* task, QJsonObject request) const {
    request["task"] = task;
    request["file"] = pathText(m_companions.folder() / "tokenizer.json");
    return m_companions.tokenizers()->ask(request);
}

EncodedText Tokenizer::encode(std::span<const std::string> texts, std::int64_t limit) const {
    for (const std::string& text : texts)
        if (!QByteArrayView(text).isValidUtf8())
            fail("The text is not UTF-8.");
    SettingReader settings(m_companions, {Companions::File::TokenizerConfig});
    const bool addsSpecial = settings.flag("add_special_tokens", true);
    const QJsonObject reply = ask("encode", {{"texts", jsonList(texts)},
                                             {"special", addsSpecial},
                                             {"limit", static_cast<qint64>(limit)},
                                             {"side", settings.peek("truncation_side").toString("right")}});
    EncodedText text{idsIn(reply["ids"]), idsIn(reply["types"]), static_cast<std::size_t>(reply["uncut"].toInteger())};
    if (addsSpecial && texts.size() == 1)
        followEndSettings(text, limit);
    return text;
}

/// For the families of Llama and NeoX, transformers lets two settings overrule `tokenizer.json`.
void Tokenizer::followEndSettings(EncodedText& text, std::int64_t limit) const {
    SettingReader settings(m_companions, {Companions::File::TokenizerConfig});
    const QString family = settings.peek("tokenizer_class").toString();
    const bool isOverruled = family.contains("Llama") || family.startsWith("Gemma") || family.startsWith("GPTNeoX");
    for (const bool isStart : {true, false}) {
        const char* name = isStart ? "add_bos_token" : "add_eos_token";
        if (settings.peek(name).isNull() || (!isOverruled && !settings.isChosenByUser(name)))
            continue;
        const std::optional<std::int64_t> token = specialToken(isStart ? "bos_token" : "eos_token");
        const bool isThere = !text.ids.empty() && token == (isStart ? text.ids.front() : text.ids.back());
        if (!token || isThere == settings.flag(name))
            continue;
        if (isThere) {
            text.ids.erase(isStart ? text.ids.begin() : text.ids.end() - 1);
            --text.uncutCount;
        } else {
            if (limit > 0 && std::ssize(text.ids) == limit)
                text.ids.pop_back();
            text.ids.insert(isStart ? text.ids.begin() : text.ids.end(), *token);
            ++text.uncutCount;
        }
        text.types.assign(text.ids.size(), 0);
    }
}

std::string Tokenizer::decode(std::span<const std::int64_t> ids) const {
    return ask("decode", {{"ids", idsJson(ids)}, {"special", false}}).value("text").toString().toStdString();
}

std::vector<std::string> Tokenizer::pieces(std::span<const std::int64_t> ids) const {
    std::vector<std::string> texts;
    for (const QJsonValue piece : ask("pieces", {{"ids", idsJson(ids)}}).value("pieces").toArray())
        texts.push_back(piece.toString().toStdString());
    return texts;
}

std::optional<std::int64_t> Tokenizer::specialToken(const char* key) const {
    const QJsonValue entry = m_companions.read(Companions::File::TokenizerConfig).value(key);
    const QString token = entry.isObject() ? entry["content"].toString() : entry.toString();
    const std::int64_t id = token.isEmpty() ? -1 : ask("find", {{"token", token}}).value("id").toInteger(-1);
    return id < 0 ? std::nullopt : std::optional(id);
}

std::int64_t contextLength(const Companions& companions) {
    // A tokenizer with no limit states one of 10^30.
    constexpr double noLimit = 1e9;
    SettingReader settings(companions, {Companions::File::TokenizerConfig, Companions::File::Config});
    if (settings.isChosenByUser("model_max_length"))
        return settings.integer("model_max_length", 1).value_or(0);
    const char* tightest = nullptr;
    for (const char* name : {"model_max_length", "max_position_embeddings", "n_positions"}) {
        const double limit = settings.peek(name).toDouble(noLimit);
        if (limit >= 1 && limit < (tightest ? settings.peek(tightest).toDouble() : noLimit))
            tightest = name;
    }
    return tightest ? settings.integer(tightest, 1).value_or(0) : 0;
}

} // namespace graft
