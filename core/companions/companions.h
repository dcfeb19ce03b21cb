#pragma once

#include "core/model/model.h"

#include <QJsonObject>

#include <filesystem>
#include <map>
#include <mutex>

namespace graft {

class TokenizerProcess;

/// What the user has said about the companions of a model.
struct CompanionChoices {
    /// In place of a folder, this word has Graft read no companions and no metadata.
    static constexpr std::string_view none = "none";

    /// Empty for the model's own folder, or the one above it if that holds none.
    std::filesystem::path folder;
    /// By name, as JSON or plain text. They win over what any file says, and `null` takes a setting away.
    std::map<std::string, std::string> settings;
    /// A file that names the classes.
    std::filesystem::path labels;

    bool operator==(const CompanionChoices&) const = default;
};

/// A setting that has had an effect.
struct TakenSetting {
    std::string name;
    std::string value;
    /// The name of a file, or words such as "the model's metadata".
    std::string source;
};

/// The files that an export has beside its model, and the metadata inside it. They tell how a picture, a sound or a
/// text becomes the inputs, and what the outputs mean. They are data: nothing in them is run, or names another file.
///
/// A file is read when it is first asked for, so a broken one hinders only the work that needs it. Any thread may call.
class Companions {
public:
    enum class File : std::uint8_t { Config, Preprocessor, Generation, TokenizerConfig, Pooling, Vocabulary };

    /// Throws if the chosen folder is none, or a chosen setting has a name that nothing knows.
    Companions(const Model& model, const std::filesystem::path& modelPath, CompanionChoices choices,
               std::shared_ptr<TokenizerProcess> tokenizers = nullptr);
    /// Those of a model that has none.
    static const Companions& empty();

    /// Empty if there are no files.
    const std::filesystem::path& folder() const { return m_folder; }
    const CompanionChoices& choices() const { return m_choices; }
    bool isEmpty() const { return m_folder.empty() && !isFromUltralytics(); }
    bool has(std::string_view fileName) const;
    static std::string_view nameOf(File file);
    /// Empty if it is not there. Throws if it is no JSON object.
    QJsonObject read(File file) const;
    /// Empty if the model has no such entry.
    std::string metadata(const std::string& key) const;
    bool isFromUltralytics() const;
    const std::shared_ptr<TokenizerProcess>& tokenizers() const { return m_tokenizers; }

    /// Keeps the first entry for each name.
    void noteTaken(TakenSetting setting) const;
    std::vector<TakenSetting> taken() const;
    /// A sentence for each source, on the settings that were taken since the last call.
    std::vector<std::string> newNotes() const;

private:
    Companions() = default;
    void requireKnownSettings() const;

    CompanionChoices m_choices;
    std::filesystem::path m_folder;
    std::map<std::string, std::string> m_metadata;
    std::shared_ptr<TokenizerProcess> m_tokenizers;

    mutable std::mutex m_mutex;
    mutable std::map<File, QJsonObject> m_files;
    mutable std::vector<TakenSetting> m_taken;
    mutable std::size_t m_toldCount = 0;
};

} // namespace graft
