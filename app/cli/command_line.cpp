#include "app/cli/command_line.h"

#include "app/cli/subcommands.h"
#include "app/window_app.h"
#include "core/edit/command.h"
#include "core/io/output_guard.h"
#include "core/io/text_lines.h"
#include "core/model/text.h"
#include "core/ops/declared_ops.h"
#include "core/ops/kept_declarations.h"
#include "core/plugins/plugin.h"
#include "core/profile/profiler.h"

#include <CLI/CLI.hpp>
#include <QGuiApplication>

#include <clocale>

namespace graft::cli {
namespace {

using Handler = ExitCode (*)(const Arguments&);

class Parser {
public:
    Parser() {
        app.set_version_flag("--version", "Graft " GRAFT_VERSION);
        app.add_option("MODEL", models, "Models to open in the window");
        addOps(app);
        app.require_subcommand(0, 1);
        app.get_formatter()->enable_footer_formatting(false);
        app.footer("Examples:\n  graft model.onnx\n  graft info model.onnx\n  graft edit --help\n\n"
                   "Exit codes: 0 fine, 1 something was found, 2 the job could not be done.");

        addInfo();
        addCheck();
        CLI::App& shapesCommand = add("shapes", shapes, "Print the inferred type and shape of every value",
                                      "  graft shapes model.onnx\n  graft shapes model.onnx --dim batch=4 --json");
        addDims(shapesCommand);
        addJson(shapesCommand);
        addEdit();
        addParts();
        addRun();
        addCompare();
        addDiff();
        addProfile();
        addPlugins();
        addRender();
    }

    CLI::App app{"Graft: look at, edit and run ONNX models. With no subcommand it opens the window.", "graft"};
    Arguments arguments;
    std::vector<std::string> models;
    std::vector<std::string> opFiles;
    std::vector<std::string> pluginFiles;
    Handler handler = nullptr;

private:
    CLI::App& add(const std::string& name, Handler run, const std::string& summary, const std::string& examples) {
        CLI::App& command = *app.add_subcommand(name, summary);
        if (run != create && run != sample && run != plugins)
            command.add_option("MODEL", arguments.model, "The .onnx file")->required();
        addOps(command);
        command.footer("Examples:\n" + examples);
        command.callback([this, run] { handler = run; });
        return command;
    }

    static void addList(CLI::App& command, const std::string& name, std::vector<std::string>& list,
                        const std::string& value, const std::string& help) {
        command.add_option(name, list, help + "; repeatable")->type_name(value)->allow_extra_args(false);
    }

    void addOps(CLI::App& command) {
        addList(command, "--ops", opFiles, "DECLARATIONS", "A file that declares ops");
        addList(command, "--plugin", pluginFiles, "LIBRARY", "A custom-op library of ONNX Runtime");
    }
    void addJson(CLI::App& command) { command.add_flag("--json", arguments.json, "Print JSON"); }
    void addDims(CLI::App& command) {
        addList(command, "--dim", arguments.dims, "NAME=N", "A size for a dimension of the inputs");
    }

    void addInfo() {
        CLI::App& command = add("info", info, "Print a model's versions, inputs, outputs, ops, costs and requirements",
                                "  graft info model.onnx\n  graft info model.onnx --dim batch=1 --nodes --json");
        addDims(command);
        command.add_flag("--nodes", arguments.nodes, "The costs of each node too");
        command.add_flag("--groups", arguments.groups, "The costs of each group too");
        addJson(command);
    }

    void addCheck() {
        CLI::App& command = add("check", check, "List a model's problems; exit 1 if any is an error",
                                "  graft check model.onnx --json\n  graft check model.onnx --target npu.target");
        command.add_option("--target", arguments.target, "A file that says what a target takes")->type_name("FILE");
        addDims(command);
        command.add_flag("--verdicts,!--no-verdicts", arguments.verdicts,
                         "Whether to ask ONNX's checker and the runtime; by default, unless the model is large");
        addJson(command);
    }

    void addEdit() {
        CLI::App& command =
            add("edit", edit, "Apply edit commands and save the result",
                "  graft edit in.onnx -o out.onnx -e 'rename input.1 image' -e 'set-shape image batch,3,640,640'\n"
                "  graft edit in.onnx -o out.onnx --recipe fix.graft --verify\n"
                "  graft edit in.onnx -o out.onnx --external-data -e simplify -e 'set-opset 17'\n\n"
                "Commands. NODE is a node's name, or @VALUE for the node that makes that value. Add --in GRAPH\n"
                "to work in a body or function.\n\n" +
                    commandHelp());
        addEditing(command);
        command.add_flag(
            "--verify,!--no-verify", arguments.verify,
            "By default an edit that should keep the outputs is checked, and exits 1 with nothing written if it "
            "does not. --verify holds every edit to that, and --no-verify none");
        addTolerances(command);
        addInputs(command);
        addEditing(add(
            "new", create, "Start a model from nothing, with the commands of edit",
            "  graft new -o out.onnx -e 'add-input x float32[n,4]' -e \"rewrite 'y = Relu (x)'\" -e 'add-output y'"));
        addEditing(
            add("sample", sample, "Write a small image classifier to try Graft on", "  graft sample -o sample.onnx"));
    }

    void addTolerances(CLI::App& command) {
        command.add_option("--atol", arguments.atol, "The absolute tolerance")
            ->type_name("X")
            ->check(CLI::NonNegativeNumber);
        command.add_option("--rtol", arguments.rtol, "The tolerance relative to each element")
            ->type_name("X")
            ->check(CLI::NonNegativeNumber);
    }

    void addEditing(CLI::App& command) {
        command.add_option("-o,--output", arguments.output, "The file to write; ONNX text if it ends in .onnxtxt")
            ->type_name("OUT")
            ->required();
        command.add_option("--recipe", arguments.recipe, "A file of commands, one a line, applied first")
            ->type_name("FILE");
        addList(command, "-e", arguments.commands, "'COMMAND'", "One command");
        command.add_flag("--external-data,!--one-file", arguments.externalData,
                         "Put the weights in a data file, or in the model; by default they stay as they are");
    }

    void addParts() {
        CLI::App& finding = add("find", find, "List the places where nodes are wired as in an example",
                                "  graft find model.onnx div erf add mul half");
        finding.add_option("NODE", arguments.names, "The nodes of the example")->required();
        addJson(finding);
        CLI::App& exporting =
            add("weight", weight, "Write a weight into a file", "  graft weight model.onnx fc.weight -o weight.npy");
        exporting.add_option("WEIGHT", arguments.names, "Its name")->required()->expected(1)->allow_extra_args(false);
        exporting.add_option("-o,--output", arguments.output, "A .npy, .pb or .csv file")
            ->type_name("FILE")
            ->required();
        for (CLI::App* command : {&finding, &exporting})
            command->add_option("--in", arguments.graph, "The body or function to look in")->type_name("GRAPH");
    }

    void addInputs(CLI::App& command) {
        command
            .add_option("--inputs", arguments.inputSet,
                        "A folder of input_K.pb files, a folder of such folders, or a .npz file")
            ->type_name("DIR|FILE.npz");
        addList(command, "--input", arguments.inputFiles, "NAME=FILE", "A .npy, .pb or image file for one input");
        addList(command, "--input-value", arguments.inputValues, "NAME=VALUES",
                "The elements of one input: 16000, or [[1, 2, 3]]");
        addList(command, "--image", arguments.imageOptions, "OPTION=VALUE",
                "How images are read: fit=stretch|crop|pad, layout=nchw|nhwc, channels=rgb|bgr, range=1|255, "
                "mean=R,G,B, std=R,G,B");
        addDims(command);
        command.add_option("--seed", arguments.seed, "For generated inputs")->type_name("N");
    }

    void addRuntime(CLI::App& command) {
        command
            .add_option("--threads", arguments.threads, "The runtime's threads; 0, the default, is one for each core")
            ->type_name("N")
            ->check(CLI::Range(0, RuntimeOptions::mostThreads).description(""));
        command
            .add_option("--optimisation,--optimization", arguments.optimisation,
                        "The runtime's level: off, basic, extended or all")
            ->type_name("LEVEL");
        addList(command, "--session-option", arguments.sessionOptions, "KEY=VALUE",
                "A configuration entry of the runtime");
        command.add_option("--provider", arguments.provider, "An execution provider; \"graft plugins\" lists them")
            ->type_name("NAME");
        command.add_option("--engine", arguments.engine, "Whose kernels run the heavy ops: ort, onednn or onednn-bf16")
            ->type_name("ENGINE");
        addList(command, "--engine-node", arguments.engineNodes, "NODE",
                "Use the engine for this node, and not for all");
    }

    void addMemory(CLI::App& command) {
        constexpr std::uint64_t mostMegabytes = 1'000'000'000;
        command.add_option("--memory", arguments.memory, "The memory for values when running node by node")
            ->type_name("MB")
            ->check(CLI::Range(std::uint64_t{0}, mostMegabytes).description(""));
    }

    void addCompare() {
        CLI::App& command =
            add("compare", compare, "Run two models side by side, and name the first value that differs",
                "  graft compare float.onnx half.onnx --inputs test_sets --json\n"
                "  graft compare model.onnx --optimised\n  graft compare qdq.onnx --quantised\n"
                "  graft compare model.onnx --engine onednn");
        command.add_option("OTHER", arguments.otherModel, "The model to compare it with");
        command.add_flag("--optimised,--optimized", arguments.optimised,
                         "Compare it with what the runtime's optimisation makes of it");
        command.add_flag("--quantised,--quantized", arguments.quantised,
                         "Compare it with itself less the Q/DQ pairs on activations, and rank those");
        addInputs(command);
        addRuntime(command);
        addMemory(command);
        addTolerances(command);
        command.add_flag("--all", arguments.all, "List every value and pair");
        addJson(command);
    }

    void addDiff() {
        CLI::App& command =
            add("diff", diff, "List the nodes, attributes and weights that differ between two models",
                "  graft diff old.onnx new.onnx\n  git difftool -y -x 'graft diff --window' -- model.onnx");
        command.add_option("NEWER", arguments.otherModel, "The later model")->required();
        command.add_flag("--window", arguments.window, "Show them on the later model's graph");
        addJson(command);
    }

    void addRun() {
        CLI::App& command = add("run", run, "Run a model in ONNX Runtime; inputs that are not given are generated",
                                "  graft run model.onnx --dim batch=4\n"
                                "  graft run model.onnx --input image=cat.npy --value pooled -o result.npz\n"
                                "  graft run model.onnx --inputs test_data_set_0 --break nan");
        addInputs(command);
        addRuntime(command);
        addMemory(command);
        addList(command, "--value", arguments.values, "NAME", "An inner value to fetch too");
        command.add_flag("--all", arguments.all, "Fetch every value of the main graph");
        command.add_flag("--step", arguments.step, "Run node by node, into bodies and functions too");
        addList(command, "--break", arguments.breaks, "WHEN",
                "Step, and exit 1 at the first nan, inf, fp16 (would overflow), bound=X, op=TYPE or node=NODE");
        command
            .add_option("--reproducer", arguments.reproducer,
                        "Step, and write the node that fails or breaks as a model with test data")
            ->type_name("DIR");
        command.add_option("-o,--output", arguments.output, "A folder for output_K.pb files, or a .npz file")
            ->type_name("DIR|FILE.npz");
    }

    void addProfile() {
        CLI::App& command = add("profile", profile, "Measure a model's latency, and the time of each of its nodes",
                                "  graft profile model.onnx --threads 4 --trace trace.json\n"
                                "  graft profile model.onnx --json > ort.json\n"
                                "  graft profile model.onnx --engine onednn --baseline ort.json\n"
                                "  graft profile model.onnx --sweep batch=1..32");
        addInputs(command);
        addRuntime(command);
        const auto counts = [](int least) { return CLI::Range(least, ProfileOptions::mostRepeats).description(""); };
        command.add_option("--warm-up,--warmup", arguments.warmUp, "Runs before the timed ones; 3 by default")
            ->type_name("N")
            ->check(counts(0));
        command
            .add_option(
                "--repeats", arguments.repeats,
                "Timed runs; by default as many as fit into 2 s, from 10 to 1,000, and more while they disagree")
            ->type_name("N")
            ->check(counts(1));
        command.add_option("--by", arguments.listing, "What the table lists")
            ->type_name("")
            ->transform(CLI::IsMember({"node", "op", "group"}, CLI::ignore_case));
        command.add_flag("--all", arguments.all, "List every row");
        CLI::Option* sweep =
            command.add_option("--sweep", arguments.sweep, "Only the latency, at each of these sizes; 1..32 doubles")
                ->type_name("NAME=N,N,...");
        const auto addFile = [&](const char* name, std::string& file, const char* help) {
            return command.add_option(name, file, help)->type_name("FILE")->excludes(sweep);
        };
        addFile("--baseline", arguments.baseline, "An earlier output of --json, to show what changed");
        addFile("--trace", arguments.trace, "Write the timeline as a Chrome trace, for Perfetto");
        addFile("--csv", arguments.csv, "Write the nodes as a table");
        CLI::Option* imported =
            addFile("--import", arguments.imported, "Run nothing, and show this profile of ONNX Runtime's");
        addFile("--save-optimised,--save-optimized", arguments.optimisedModel, "Write the model as the runtime ran it")
            ->excludes(imported);
        command
            .add_flag("--roofline", arguments.roofline, "Measure this machine's peak FLOP/s and bytes per second too")
            ->excludes(sweep, imported);
        addJson(command);
    }

    void addPlugins() {
        CLI::App& command =
            add("plugins", plugins, "List the ops of custom-op libraries, the providers and the engines",
                "  graft plugins\n  graft plugins ./libmy_ops.so --json");
        command.add_option("LIBRARY", arguments.names, "Custom-op libraries");
        addJson(command);
    }

    void addRender() {
        CLI::App& command = add("render", render, "Draw a model's graph into a file",
                                "  graft render model.onnx -o graph.svg\n  graft render model.onnx -o branch.png --in "
                                "If_0/then_branch --theme dark");
        command.add_option("-o,--output", arguments.output, "A .svg, .png or .pdf file")->type_name("FILE")->required();
        command.add_flag("--expand", arguments.expand, "Draw every node, with no group folded");
        command.add_flag("--hide-shape-arithmetic", arguments.hideShapeArithmetic,
                         "Write the sizes that it gives into the nodes that use them");
        command.add_option("--in", arguments.graph, "Draw this body or function")->type_name("GRAPH");
        command.add_option("--theme", arguments.theme, "The colours")
            ->type_name("")
            ->transform(CLI::IsMember({"light", "dark"}, CLI::ignore_case));
    }
};

int runHeadless(const Parser& parser, char** argv) {
    // Qt is shown only the program's name, so that it takes none of our arguments for its own.
    int count = 1;
    std::unique_ptr<QCoreApplication> application;
    if (parser.handler == render) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        application = std::make_unique<QGuiApplication>(count, argv);
    } else {
        application = std::make_unique<QCoreApplication>(count, argv);
    }
    useStandardNumbers();
    const OutputGuard guard;
    for (const std::string& mistake : declareKeptOps())
        printMessage("warning: a kept op declaration is left out. " + mistake);
    std::ranges::for_each(parser.opFiles, declareOpsFrom);
    for (const std::string& path : parser.pluginFiles) {
        OutputGuard::noteRead(path);
        usePlugin(readPlugin(path));
    }
    const ExitCode code = parser.handler(parser.arguments);
    if (std::fflush(stdout) != 0)
        fail("Cannot write to standard output.");
    return code;
}

} // namespace

int dispatch(int argc, char** argv) {
    try {
        Parser parser;
        try {
            parser.app.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return parser.app.exit(error) == 0 ? Fine : Failed;
        }
        if (parser.handler && !parser.models.empty())
            fail("\"{}\" stands before the subcommand. Write the subcommand first.", parser.models.front());
        if (const std::string first = parser.models.empty() ? "." : parser.models.front();
            first.find_first_of("./") == std::string::npos && !std::filesystem::exists(first))
            fail("\"{}\" is neither a subcommand nor a file. See \"graft --help\".", first);
        if (parser.arguments.window)
            return runWindow(argv, {parser.arguments.otherModel}, parser.opFiles, parser.pluginFiles,
                             parser.arguments.model);
        return parser.handler ? runHeadless(parser, argv)
                              : runWindow(argv, parser.models, parser.opFiles, parser.pluginFiles);
    } catch (const LineErrors& errors) {
        for (const std::string_view line : splitList(errors.what(), '\n'))
            printMessage(std::string(line));
    } catch (const std::bad_alloc&) {
        printMessage("There is not enough memory.");
    } catch (const std::exception& error) {
        printMessage(error.what());
    }
    return Failed;
}

} // namespace graft::cli
