#include "app/cli/input_options.h"
#include "app/cli/runner_options.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/io/datum_files.h"
#include "core/jobs/generate_job.h"

namespace graft::cli {
namespace {

class GenerateSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "generate", "Have a decoder continue a prompt, or answer its encoder",
                          "  graft generate model.onnx --text 'The capital of France is' --max-tokens 20\n"
                          "  graft generate whisper/encoder_model.onnx --input speech.wav\n"
                          "  graft generate model.onnx --text Once --setting do_sample=true --seed 7\n"
                          "  graft generate model.onnx --text Once --break token=5 -o pass.npz");
        command.add_option("MODEL", m_model, "The .onnx file, any part of an encoder and its decoder, or their folder")
            ->required();
        m_inputs.addTo(command);
        m_runtime.addTo(command);
        command
            .add_option("--max-tokens", m_maxTokens, "By default 100, or after an encoder as many as there is room for")
            ->type_name("N")
            ->check(CLI::Range(1, INT32_MAX).description(""));
        addList(command, "--break", m_breaks, "WHEN",
                "Exit 1 before token=N, or step each pass from there on as \"graft run --break\" does");
        command
            .add_option("-o,--output", m_passFile,
                        "Write the inputs of the pass at the break, for \"graft run --inputs\"")
            ->type_name("FILE.npz");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        if (!m_passFile.empty() && (m_breaks.empty() || !hasExtension(m_passFile, ".npz")))
            fail("-o names the .npz file for the pass at which --break stops.");
        const std::filesystem::path path = modelFileIn(m_model);
        GenerateRequest request;
        request.model = session.open(path);
        request.path = path;
        request.passFile = m_passFile;
        request.options = m_runtime.optionsFor(request.model, RuntimeOptions::Optimisation::All);
        request.order.inputs = m_inputs.specFor(request.model, path, session.terminal());
        request.order.maxTokens = m_maxTokens;
        for (const std::string& text : m_breaks)
            addBreak(text, request);
        bool hasOpenLine = false;
        if (!m_json) {
            request.order.onText = [&hasOpenLine](const std::string& text) {
                printStreamed(text);
                hasOpenLine = !text.ends_with('\n');
            };
        }

        const GenerateResult result = runJob(request, session.jobContext());
        const Generation& generation = result.generation;
        if (hasOpenLine)
            printLine("");
        if (m_json)
            printJson(result.toJson());
        else if (generation.pass)
            printLine(generation.breakReason);
        else
            session.terminal().tell("note: " + generationSummary(generation));
        if (!generation.pass && !m_passFile.empty())
            printMessage("warning: no breakpoint was met, so no pass is written.");
        return generation.pass ? Found : Fine;
    }

private:
    static void addBreak(std::string_view text, GenerateRequest& request) {
        constexpr std::string_view prefix = "token=";
        if (!text.starts_with(prefix))
            return request.order.breakpoints.add(request.model, text);
        request.order.breakAtToken = parseNumber<std::size_t>(text.substr(prefix.size())).value_or(0);
        if (request.order.breakAtToken == 0)
            fail("--break {} names no token. They count from 1.", text);
    }

    std::string m_model;
    InputOptions m_inputs;
    RunnerOptions m_runtime;
    int m_maxTokens = 0;
    std::vector<std::string> m_breaks;
    std::string m_passFile;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> generateSubcommand() {
    return std::make_unique<GenerateSubcommand>();
}

} // namespace graft::cli
