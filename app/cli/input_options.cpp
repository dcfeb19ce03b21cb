#include "app/cli/input_options.h"

#include "core/answers/answer.h"
#include "core/base/text.h"
#include "core/edit/reading_options.h"
#include "ui/workspace/image_reading.h"

namespace graft::cli {
namespace {

/// An input's name may hold "=", and so may what follows it, so the split is where the left side names an input.
std::pair<std::string, std::string> splitAtInput(const Model& model, const std::string& text, std::string_view usage) {
    std::size_t split = text.find('=');
    for (std::size_t at = split; at != std::string::npos; at = text.find('=', at + 1))
        if (!model.valuesNamed(text.substr(0, at)).empty())
            split = at;
    if (split == std::string::npos)
        fail("{}, and \"{}\" has no \"=\".", usage, text);
    return {text.substr(0, split), text.substr(split + 1)};
}

} // namespace

void InputOptions::addTo(CLI::App& command) {
    command
        .add_option(
            "--inputs", m_inputSet,
            "A table or a folder of samples; a picture or a sound; a .npz file; or a folder of input_K.pb files")
        ->type_name("FILE|DIR");
    addList(command, "--input", m_inputFiles, "[NAME=]FILE",
            "A picture, a sound, or a .npy, .pb or .csv file for one input");
    addList(command, "--text", m_texts, "STRING", "A text for the tokenizer; two are a pair");
    command
        .add_option("--config", m_companionFolder,
                    "The folder with config.json and the like, or none; by default the model's, or the one above")
        ->type_name("DIR");
    addList(command, "--setting", m_settings, "NAME=VALUE",
            "Overrule a setting of those files, such as sampling_rate=16000");
    addList(command, "--input-value", m_inputValues, "NAME=VALUES", "The elements of one input: 16000, or [[1, 2, 3]]");
    addList(command, "--image", m_imageOptions, "OPTION=VALUE",
            "How images are read: fit=stretch|crop|pad, layout=nchw|nhwc, channels=rgb|bgr, range=1|255, "
            "mean=R,G,B, std=R,G,B");
    addDims(command, m_dims);
    command.add_option("--seed", m_seed, "For generated inputs")->type_name("N");
}

void InputOptions::addAnswerOptionsTo(CLI::App& command) {
    const auto addSetting = [&](const std::string& name, const std::string& value, const std::string& help) {
        const auto take = [this, name](const std::string& text) { m_settings.push_back(name + "=" + text); };
        command.add_option_function<std::string>("--" + name, take, help)->type_name(value);
    };
    addSetting("answer", "KIND", "What to read from the outputs: " + joined(answerKindNames, ", "));
    addSetting("top", "N", "How many classes or tokens to list; 5 by default");
    command.add_option("--labels", m_labels, "The names of the classes: one on each line, or JSON")->type_name("FILE");
}

Shared<Companions> InputOptions::companionsFor(const Model& model, const std::filesystem::path& modelPath) const {
    CompanionChoices choices{.folder = m_companionFolder, .labels = m_labels};
    for (const std::string& text : m_settings) {
        const auto [name, value] = nameAndValueIn("--setting", text);
        choices.settings[name] = value;
    }
    return std::make_shared<Companions>(model, modelPath, std::move(choices));
}

InputSpec InputOptions::specFor(const Model& model, const std::filesystem::path& modelPath,
                                const Terminal& terminal) const {
    // One command may make inputs many times, for several sets or sizes.
    const auto tellOnce = [&terminal, told = std::make_shared<std::set<std::string>>()](const std::string& note) {
        if (told->insert(note).second)
            terminal.tell("note: " + note);
    };
    InputSpec spec{.set = m_inputSet,
                   .dims = parseDimValues(model, m_dims),
                   .seed = m_seed,
                   .readImage = readImage,
                   .tell = tellOnce,
                   .texts = m_texts,
                   .foundCompanions = companionsFor(model, modelPath)};
    for (const std::string& text : m_inputFiles) {
        if (std::error_code absent; !text.contains('=') || std::filesystem::is_regular_file(text, absent)) {
            spec.files.emplace_back(text);
            continue;
        }
        const auto [name, file] = splitAtInput(model, text, "--input takes NAME=FILE");
        if (file.empty())
            fail("--input {} names no file.", text);
        spec.given.emplace_back(name, GivenInput{.file = file});
    }
    for (const std::string& text : m_inputValues) {
        const auto [name, elements] = splitAtInput(model, text, "--input-value takes NAME=VALUES");
        spec.given.emplace_back(name, GivenInput{.text = elements});
    }
    for (const std::string& text : m_imageOptions) {
        const std::size_t split = text.find('=');
        if (split == std::string::npos)
            fail("--image takes OPTION=VALUE, and \"{}\" has no \"=\".", text);
        spec.image.set(text.substr(0, split), text.substr(split + 1));
    }
    return spec;
}

} // namespace graft::cli
