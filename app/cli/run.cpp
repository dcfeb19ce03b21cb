#include "app/cli/input_options.h"
#include "app/cli/runner_options.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/jobs/run_job.h"
#include "core/model/naming.h"
#include "ui/answers/answer_pictures.h"

namespace graft::cli {
namespace {

void printValue(const ValueReport& value, std::string_view indent) {
    const std::string statistics = value.statistics.empty() ? "" : "  " + value.statistics;
    printLine(formatted("{}{}  {}{}", indent, value.name, value.description, statistics));
}

void printSet(const SetResult& set) {
    for (const std::string& sentence : set.breakReasons)
        printLine(sentence);
    for (const ValueReport& value : set.values)
        printValue(value, "");
    for (const ValueReport& value : set.nodeInputs)
        printValue(value, "  from ");
    for (const std::string& line : set.answer.lines())
        printLine(line);
}

class RunSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "run", "Run a model and show its answer; inputs that are not given are generated",
                          "  graft run model.onnx --input cat.jpg\n"
                          "  graft run model.onnx --text 'The capital of France is'\n"
                          "  graft run model.onnx --dim batch=4\n"
                          "  graft run model.onnx --input image=cat.npy --value pooled -o result.npz\n"
                          "  graft run model.onnx --inputs test_data_set_0 --break nan");
        addModel(command, m_model);
        m_inputs.addTo(command);
        m_inputs.addAnswerOptionsTo(command);
        m_runtime.addTo(command);
        m_runtime.addMemoryTo(command);
        addList(command, "--value", m_values, "NAME", "An inner value to fetch too");
        command.add_flag("--all", m_all, "Fetch every value of the main graph");
        command.add_flag("--step", m_step, "Run node by node, into bodies and functions too");
        addList(command, "--break", m_breaks, "WHEN",
                "Step, and exit 1 at the first nan, inf, fp16 (would overflow), bound=X, op=TYPE or node=NODE");
        command
            .add_option("--reproducer", m_reproducer,
                        "Step, and write the node that fails or breaks as a model with test data")
            ->type_name("DIR");
        command.add_option("-o,--output", m_output, "A folder for output_K.pb files, or a .npz file")
            ->type_name("DIR|FILE.npz");
        command
            .add_option("--save-answer", m_answerFile,
                        "Write the photo with its boxes or masks, or the sound or its plot")
            ->type_name("FILE.png|FILE.wav");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        const Model model = session.open(m_model);
        RunRequest request;
        request.model = model;
        request.wantsAll = m_all;
        request.steps = m_step;
        request.inputs = m_inputs.specFor(model, m_model, session.terminal());
        request.options = m_runtime.optionsFor(model);
        request.budget = m_runtime.budget();
        request.reproducerFolder = m_reproducer;
        request.output = m_output;
        for (const std::string& name : m_values)
            request.innerValues.push_back(findValue(model, {}, name));
        for (const std::string& text : m_breaks)
            request.breakpoints.add(model, text);
        request.onNote = [&session](const std::string& note) { session.terminal().tell("note: " + note); };
        request.onWarning = [](const std::string& warning) { printMessage("warning: " + warning); };
        request.keepsAllSets = m_json;
        if (!m_answerFile.empty() && SampleStream(request.inputs).size() > 1)
            fail("--save-answer takes one sample, and {} holds several.", request.inputs.set.string());
        if (!m_json) {
            request.onSetStarted = [](const std::string& name) { printLine(name + ":"); };
            request.onSetFinished = printSet;
        }

        const RunResult result = runJob(request, session.jobContext());
        if (m_json)
            printJson(result.toJson());
        if (result.hasBroken)
            return Found;
        if (!m_answerFile.empty())
            saveAnswer(result.sets.front().answer, m_answerFile);
        if (result.skippedCount > 0)
            fail("{} could not be read.", counted(result.skippedCount, "sample"));
        return Fine;
    }

    bool paints() const override { return !m_answerFile.empty(); }

private:
    std::string m_model;
    InputOptions m_inputs;
    RunnerOptions m_runtime;
    std::vector<std::string> m_values;
    bool m_all = false;
    bool m_step = false;
    std::vector<std::string> m_breaks;
    std::string m_reproducer;
    std::string m_output;
    std::string m_answerFile;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> runSubcommand() {
    return std::make_unique<RunSubcommand>();
}

} // namespace graft::cli
