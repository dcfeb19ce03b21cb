#include "app/cli/input_options.h"
#include "app/cli/reference_options.h"
#include "app/cli/runner_options.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/jobs/reduce_job.h"

namespace graft::cli {
namespace {

class ReduceSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "reduce", "Shrink a model that fails, crashes, hangs or differs, for a bug report",
                          "  graft reduce model.onnx --runtime .venv --provider OpenVINO -o report\n"
                          "  graft reduce model.onnx --check 'trtexec --onnx={}' -o report");
        addModel(command, m_model);
        command.add_option("-o,--output", m_folder, "A folder for model.onnx and its test data")
            ->type_name("DIR")
            ->check(notEmpty())
            ->required();
        command
            .add_option("--check", m_check,
                        "The judge: it gets a model as {}, and exits non-zero while the fault is there")
            ->type_name("COMMAND")
            ->check(notEmpty());
        const CLI::Validator positive = CLI::Range(1, INT32_MAX).description("");
        command.add_option("--timeout", m_seconds, "A trial that takes longer hangs; 120 by default")
            ->type_name("SECONDS")
            ->check(positive);
        command.add_option("--max-trials", m_maxTrials, "End with the smallest model so far after this many")
            ->type_name("N")
            ->check(positive);
        m_inputs.addTo(command);
        m_runtime.addTo(command);
        m_reference.addTo(command);
        addTolerances(command, m_tolerance);
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {

        std::optional<std::size_t> written;
        const Model model = session.open(m_model);
        const ReduceRequest request{.model = model,
                                    .inputs = m_inputs.specFor(model, m_model, session.terminal()),
                                    .options = m_runtime.optionsFor(model, RuntimeOptions::Optimisation::All),
                                    .reference = m_reference.choice(),
                                    .tolerance = m_tolerance,
                                    .check = m_check.value_or(""),
                                    .timeLimit = std::chrono::seconds(m_seconds),
                                    .maxTrials = m_maxTrials,
                                    .folder = m_folder,
                                    .onWritten = [&written](std::size_t nodes) { written = nodes; }};
        if (!request.options.engine.nodes.empty())
            fail("--engine-node does not go with reduce, whose models have other nodes.");
        try {
            print(runJob(request, session.jobContext()));
        } catch (const Error&) {
            if (written)
                printMessage(
                    formatted("{} holds the smallest model so far, of {}.", m_folder, counted(*written, "node")));
            throw;
        }
        return Fine;
    }

private:
    void print(const ReduceResult& result) const {
        if (m_json) {
            printJson(result.toJson());
            return;
        }
        std::ranges::for_each(result.sentences(), printLine);
        printLine(formatted("Wrote {}, with its test data and a README.txt.", (result.folder / "model.onnx").string()));
    }

    std::string m_model;
    std::string m_folder;
    std::optional<std::string> m_check;
    int m_seconds = ReduceRequest::usualSeconds;
    std::size_t m_maxTrials = SIZE_MAX;
    InputOptions m_inputs;
    RunnerOptions m_runtime;
    ReferenceOptions m_reference;
    ChosenTolerance m_tolerance;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> reduceSubcommand() {
    return std::make_unique<ReduceSubcommand>();
}

} // namespace graft::cli
