#include "app/cli/options.h"

#include "core/debug/value_store.h"
#include "core/model/naming.h"
#include "core/runtime/engine_swap.h"
#include "core/samples/inputs.h"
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

CLI::App& addSubcommand(CLI::App& program, const std::string& name, const std::string& summary,
                        const std::string& examples) {
    return *program.add_subcommand(name, summary)->footer("Examples:\n" + examples);
}

void addModel(CLI::App& command, std::string& path) {
    command.add_option("MODEL", path, "The .onnx file")->required();
}

void addList(CLI::App& command, const std::string& name, std::vector<std::string>& list, const std::string& value,
             const std::string& help) {
    command.add_option(name, list, help + "; repeatable")->type_name(value)->allow_extra_args(false);
}

void addJson(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Print JSON");
}

void addDims(CLI::App& command, std::vector<std::string>& dims) {
    addList(command, "--dim", dims, "NAME=N", "A size for a dimension of the inputs");
}

void addTolerances(CLI::App& command, ChosenTolerance& tolerance) {
    command.add_option("--atol", tolerance.absolute, "The absolute tolerance")
        ->type_name("X")
        ->check(CLI::NonNegativeNumber);
    command.add_option("--rtol", tolerance.relative, "The tolerance relative to each element")
        ->type_name("X")
        ->check(CLI::NonNegativeNumber);
}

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

InputSpec InputOptions::specFor(const Model& model, const Terminal& terminal) const {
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

void RunnerOptions::addTo(CLI::App& command) {
    command.add_option("--threads", m_threads, "The runtime's threads; 0, the default, is one for each core")
        ->type_name("N")
        ->check(CLI::Range(0, RuntimeOptions::maxThreads).description(""));
    command
        .add_option("--optimisation,--optimization", m_optimisation, "The runtime's level: off, basic, extended or all")
        ->type_name("LEVEL");
    addList(command, "--session-option", m_sessionOptions, "KEY=VALUE", "A configuration entry of the runtime");
    command.add_option("--provider", m_provider, "An execution provider; \"graft plugins\" lists them")
        ->type_name("NAME");
    command.add_option("--engine", m_engine, "Whose kernels run the heavy ops: ort, onednn or onednn-bf16")
        ->type_name("ENGINE");
    addList(command, "--engine-node", m_engineNodes, "NODE", "Use the engine for this node, and not for all");
}

void RunnerOptions::addMemoryTo(CLI::App& command) {
    constexpr std::uint64_t maxMegabytes = 1'000'000'000;
    command.add_option("--memory", m_memory, "The memory for values when running node by node")
        ->type_name("MB")
        ->check(CLI::Range(std::uint64_t{0}, maxMegabytes).description(""));
}

RuntimeOptions RunnerOptions::optionsFor(const Model& model, RuntimeOptions::Optimisation usual) const {
    RuntimeOptions options{.threads = m_threads, .provider = m_provider};
    if (!m_engine.empty())
        options.engine.setKind(m_engine);
    if (!m_engineNodes.empty() && options.engine.kind == Engine::Kind::Ort)
        fail("--engine-node needs --engine onednn or --engine onednn-bf16.");
    for (const std::string& reference : m_engineNodes)
        options.engine.nodes.merge(withInnerNodes(model, {findNode(model, {}, reference)}));
    if (options.engine.kind != Engine::Kind::Ort && !runsAnyNode(options.engine, model, Shapes(model)))
        printMessage("note: oneDNN has a kernel for none of these nodes, so all run on ONNX Runtime.");
    options.optimisation = m_optimisation.empty() ? usual : RuntimeOptions::levelNamed(m_optimisation);
    for (const std::string& assignment : m_sessionOptions)
        options.addSessionOption(assignment);
    return options;
}

std::uint64_t RunnerOptions::budget() const {
    return m_memory ? *m_memory * 1'000'000 : ValueStore::usualBudget;
}

} // namespace graft::cli
