#include "app/cli/input_options.h"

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
        .add_option("--inputs", m_inputSet, "A folder of input_K.pb files, a folder of such folders, or a .npz file")
        ->type_name("DIR|FILE.npz");
    addList(command, "--input", m_inputFiles, "NAME=FILE", "A .npy, .pb or image file for one input");
    addList(command, "--input-value", m_inputValues, "NAME=VALUES", "The elements of one input: 16000, or [[1, 2, 3]]");
    addList(command, "--image", m_imageOptions, "OPTION=VALUE",
            "How images are read: fit=stretch|crop|pad, layout=nchw|nhwc, channels=rgb|bgr, range=1|255, "
            "mean=R,G,B, std=R,G,B");
    addDims(command, m_dims);
    command.add_option("--seed", m_seed, "For generated inputs")->type_name("N");
}

InputSpec InputOptions::specFor(const Model& model, const std::filesystem::path&, const Terminal& terminal) const {
    // One command may make inputs many times, for several sets or sizes.
    const auto tellOnce = [&terminal, told = std::make_shared<std::set<std::string>>()](const std::string& note) {
        if (told->insert(note).second)
            terminal.tell("note: " + note);
    };
    InputSpec spec{.set = m_inputSet,
                   .dims = parseDimValues(model, m_dims),
                   .seed = m_seed,
                   .readImage = readImage,
                   .tell = tellOnce};
    for (const std::string& text : m_inputFiles) {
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
