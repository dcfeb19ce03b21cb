#include "core/edit/reading_options.h"

#include "core/base/text.h"

namespace graft {
namespace {

/// A recipe has put its own folder before the word "none" too.
std::filesystem::path companionFolderIn(const std::filesystem::path& path) {
    const bool isNone = path.filename() == CompanionChoices::none && !std::filesystem::exists(path);
    return isNone ? CompanionChoices::none : path;
}

} // namespace

std::pair<std::string, std::string> nameAndValueIn(std::string_view option, const std::string& word) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos)
        fail("{} takes NAME=VALUE, and \"{}\" has no \"=\".", option, word);
    return {std::string(trimmed(word.substr(0, equals))), word.substr(equals + 1)};
}

std::vector<CommandOption> withReadingOptions(std::vector<CommandOption> own) {
    own.push_back({"--config", takes::file(), "the folder of the companions that the samples are read by, or none"});
    own.push_back({"--setting", takes::word("NAME=VALUE").many(), "overrule a setting of the companions"});
    own.push_back({"--labels", takes::file(), "the names of the classes"});
    own.push_back({"--image", takes::word("NAME=VALUE").many(), "how pictures are read, such as range=255"});
    return own;
}

void applyReadingOptions(const Invocation& call, InputSpec& spec) {
    for (const std::string& word : call.all("--image")) {
        const auto [name, value] = nameAndValueIn("--image", word);
        spec.image.set(name, value);
    }
    const Companions& found = spec.companions();
    CompanionChoices choices = found.choices();
    if (call.has("--config"))
        choices.folder = companionFolderIn(call.option("--config"));
    if (call.has("--labels"))
        choices.labels = call.option("--labels");
    for (const std::string& word : call.all("--setting")) {
        const auto [name, value] = nameAndValueIn("--setting", word);
        choices.settings[name] = value;
    }
    if (choices == found.choices())
        return;
    // A command does not know where the model's file lies.
    if (choices.folder.empty())
        choices.folder = found.folder();
    spec.foundCompanions =
        std::make_shared<Companions>(call.model, std::filesystem::path(), std::move(choices), found.tokenizers());
}

Words readingWords(const InputSpec& spec) {
    const CompanionChoices& choices = spec.companions().choices();
    Words words;
    if (choices.folder == CompanionChoices::none)
        words.append_range(Words{"--config", choices.folder.string()});
    else if (!choices.folder.empty())
        words.append_range(Words{"--config", std::filesystem::absolute(choices.folder).string()});
    for (const auto& [name, value] : choices.settings)
        words.append_range(Words{"--setting", formatted("{}={}", name, value)});
    if (!choices.labels.empty())
        words.append_range(Words{"--labels", std::filesystem::absolute(choices.labels).string()});
    const auto usual = ImageOptions().texts();
    for (const auto& option : spec.image.texts())
        if (!std::ranges::contains(usual, option))
            words.append_range(Words{"--image", formatted("{}={}", option.first, option.second)});
    return words;
}

} // namespace graft
