#include "core/companions/companions.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/companions/setting_reader.h"
#include "core/companions/tokenizer_process.h"
#include "core/io/pending_file.h"
#include "core/io/text_lines.h"

#include <QJsonDocument>
#include <QRegularExpression>
#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;
namespace {

/// Reading a pipe or a device might never end.
bool isPlainFile(const fs::path& path) {
    std::error_code absent;
    return fs::is_regular_file(path, absent);
}

bool holdsCompanions(const fs::path& folder) {
    return std::ranges::any_of(std::array{"config.json", "preprocessor_config.json", "tokenizer.json"},
                               [&folder](const char* name) { return isPlainFile(folder / name); });
}

fs::path folderFor(const fs::path& modelPath, const fs::path& chosen) {
    if (!chosen.empty()) {
        // Users name the config.json itself as readily as its folder.
        fs::path folder = isPlainFile(chosen) ? fs::absolute(chosen).parent_path() : chosen;
        if (!holdsCompanions(folder))
            fail("{} is no folder with a config.json, a preprocessor_config.json or a tokenizer.json.",
                 chosen.string());
        return folder;
    }
    if (modelPath.empty())
        return {};
    // Links are not followed, since in a hub's cache they lead to a folder of nameless files.
    const fs::path own = fs::absolute(modelPath).lexically_normal().parent_path();
    for (const fs::path& folder : {own, own.parent_path()})
        if (holdsCompanions(folder))
            return folder;
    return {};
}

QJsonObject parseCompanion(const fs::path& path) {
    constexpr std::uintmax_t maxBytes = 100'000'000;
    if (fs::file_size(path) > maxBytes)
        fail("{} is larger than the {} that Graft reads of a companion.", path.string(), byteSize(maxBytes));
    // Python writes these words, which JSON does not have. The first alternative steps over strings.
    static const QRegularExpression notFinite(R"(("(?:[^"\\]++|\\.)*+")(*SKIP)(*FAIL)|-?Infinity|NaN)");
    QString text = QString::fromStdString(decodedText(readFile(path), path.string()));
    QJsonParseError error;
    const QJsonDocument document = QJsonDocument::fromJson(text.replace(notFinite, "null").toUtf8(), &error);
    if (document.isNull())
        fail("{} is not JSON: {} at byte {}.", path.string(), error.errorString().toStdString(), error.offset);
    if (!document.isObject())
        fail("{} is a JSON list, where a table of settings is needed.", path.string());
    return document.object();
}

} // namespace

Companions::Companions(const Model& model, const fs::path& modelPath, CompanionChoices choices,
                       std::shared_ptr<TokenizerProcess> tokenizers)
    : m_choices(std::move(choices)),
      m_tokenizers(tokenizers ? std::move(tokenizers) : std::make_shared<TokenizerProcess>()) {
    if (m_choices.folder != CompanionChoices::none) {
        m_folder = folderFor(modelPath, m_choices.folder);
        for (const onnx::StringStringEntryProto& entry : model.root().proto->metadata_props())
            m_metadata[entry.key()] = entry.value();
    }
    requireKnownSettings();
}

const Companions& Companions::empty() {
    static const Companions nothing;
    return nothing;
}

void Companions::requireKnownSettings() const {
    for (const std::string& name : m_choices.settings | std::views::keys) {
        const auto isIn = [&](File file) { return read(file).contains(json(name)); };
        if (std::ranges::contains(settingNames(), name) || isIn(File::Preprocessor) || isIn(File::Generation))
            continue;
        Suggestions nearest(name);
        for (const std::string_view known : settingNames())
            nearest.consider(known);
        fail("There is no setting \"{}\".{}", name, nearest.sentence());
    }
}

bool Companions::has(std::string_view fileName) const {
    return !m_folder.empty() && isPlainFile(m_folder / fileName);
}

std::string_view Companions::nameOf(File file) {
    constexpr std::array names{"config.json",           "preprocessor_config.json", "generation_config.json",
                               "tokenizer_config.json", "1_Pooling/config.json",    "vocab.json"};
    return names.at(std::to_underlying(file));
}

QJsonObject Companions::read(File file) const {
    const std::scoped_lock lock(m_mutex);
    if (const auto known = m_files.find(file); known != m_files.end())
        return known->second;
    return m_files[file] = has(nameOf(file)) ? parseCompanion(m_folder / nameOf(file)) : QJsonObject();
}

std::string Companions::metadata(const std::string& key) const {
    const auto found = m_metadata.find(key);
    return found == m_metadata.end() ? std::string() : found->second;
}

bool Companions::isFromUltralytics() const {
    return m_metadata.contains("task") && m_metadata.contains("imgsz") && m_metadata.contains("names");
}

void Companions::noteTaken(TakenSetting setting) const {
    const std::scoped_lock lock(m_mutex);
    if (!std::ranges::contains(m_taken, setting.name, &TakenSetting::name))
        m_taken.push_back(std::move(setting));
}

std::vector<TakenSetting> Companions::taken() const {
    const std::scoped_lock lock(m_mutex);
    return m_taken;
}

std::vector<std::string> Companions::newNotes() const {
    const std::scoped_lock lock(m_mutex);
    std::map<std::string, std::vector<std::string>> bySource;
    for (const TakenSetting& setting : m_taken | std::views::drop(std::exchange(m_toldCount, m_taken.size())))
        bySource[setting.source].push_back(setting.name + "=" + setting.value);
    std::vector<std::string> notes;
    notes.reserve(bySource.size());
    for (const auto& [source, settings] : bySource)
        notes.push_back(formatted("From {}: {}.", source, joined(settings, ", ")));
    return notes;
}

} // namespace graft
