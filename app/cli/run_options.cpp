// What the subcommands that run a model take alike.

#include "app/cli/subcommands.h"
#include "core/debug/value_store.h"
#include "core/model/naming.h"
#include "core/run/engine_swap.h"
#include "core/run/inputs.h"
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

/// One command may make inputs many times, for several sets or sizes.
void tellOnce(const std::string& note) {
    static std::set<std::string> told;
    if (told.insert(note).second)
        printMessage("note: " + note);
}

} // namespace

InputSpec inputSpecOf(const Model& model, const Arguments& arguments) {
    InputSpec spec{.set = arguments.inputSet,
                   .dims = parseDimValues(model, arguments.dims),
                   .seed = arguments.seed,
                   .readImage = readImage,
                   .tell = tellOnce};
    for (const std::string& text : arguments.inputFiles) {
        const auto [name, file] = splitAtInput(model, text, "--input takes NAME=FILE");
        if (file.empty())
            fail("--input {} names no file.", text);
        spec.given.emplace_back(name, GivenInput{.file = file});
    }
    for (const std::string& text : arguments.inputValues) {
        const auto [name, elements] = splitAtInput(model, text, "--input-value takes NAME=VALUES");
        spec.given.emplace_back(name, GivenInput{.text = elements});
    }
    for (const std::string& text : arguments.imageOptions) {
        const std::size_t split = text.find('=');
        if (split == std::string::npos)
            fail("--image takes OPTION=VALUE, and \"{}\" has no \"=\".", text);
        spec.image.set(text.substr(0, split), text.substr(split + 1));
    }
    return spec;
}

RuntimeOptions runtimeOptionsOf(const Model& model, const Arguments& arguments) {
    RuntimeOptions options{.threads = arguments.threads, .provider = arguments.provider};
    if (!arguments.engine.empty())
        options.engine.setKind(arguments.engine);
    if (!arguments.engineNodes.empty() && options.engine.kind == Engine::Kind::Ort)
        fail("--engine-node needs --engine onednn or --engine onednn-bf16.");
    for (const std::string& reference : arguments.engineNodes)
        options.engine.nodes.merge(withInnerNodes(model, {findNode(model, {}, reference)}));
    if (options.engine.kind != Engine::Kind::Ort && !runsAnyNode(options.engine, model, Shapes(model)))
        printMessage("note: oneDNN has a kernel for none of these nodes, so all run on ONNX Runtime.");
    if (!arguments.optimisation.empty())
        options.optimisation = RuntimeOptions::levelNamed(arguments.optimisation);
    for (const std::string& assignment : arguments.sessionOptions)
        options.addSessionOption(assignment);
    return options;
}

std::uint64_t budgetOf(const Arguments& arguments) {
    return arguments.memory ? *arguments.memory * 1'000'000 : ValueStore::usualBudget;
}

} // namespace graft::cli
