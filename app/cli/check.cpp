#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/jobs/check_job.h"

namespace graft::cli {
namespace {

class CheckSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "check", "List a model's problems; exit 1 if any is an error",
                                          "  graft check model.onnx --json\n  graft check model.onnx --target qnn\n  "
                                          "graft check model.onnx --target npu.target");
        addModel(command, m_model);
        command
            .add_option("--target", m_target,
                        "tensorrt, openvino, qnn, coreml, webgpu, or a file that says what a target takes")
            ->type_name("NAME|FILE");
        addDims(command, m_dims);
        command.add_flag("--verdicts,!--no-verdicts", m_verdicts,
                         "Whether to ask ONNX's checker and the runtime; by default, unless the model is large");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        CheckRequest request{.asksVerdicts = m_verdicts};
        if (!m_target.empty())
            request.target = findTarget(m_target);
        request.model = session.open(m_model);
        request.dims = parseDimValues(request.model, m_dims);
        const CheckResult result = runJob(request, session.jobContext());
        if (m_json)
            printJson(result.toJson());
        else
            print(request.model, result);
        return result.errorCount() > 0 ? Found : Fine;
    }

private:
    void print(const Model& model, const CheckResult& result) const {
        for (const Problem& problem : result.problems) {
            const std::string fix =
                problem.fix.command ? formatted(" [fix: {}]", joinWords(problem.fix.command(model))) : "";
            printLine(problemLine(model, problem) + fix);
        }
        for (const std::string& verdict : {result.verdicts.checkerText(), result.verdicts.runtimeText()})
            if (m_verdicts != false && !std::ranges::contains(result.problems, verdict, &Problem::message))
                printLine(verdict);
        if (result.target && !result.target->version.empty())
            printLine(formatted("Going by {}, the target would not take {}.", result.target->version,
                                counted(result.refusedNodes.size(), "node")));
        const std::size_t errors = result.errorCount();
        if (result.problems.empty())
            printLine("No problems.");
        else
            printLine(
                formatted("{}, {}.", counted(errors, "error"), counted(result.problems.size() - errors, "warning")));
    }

    std::string m_model;
    std::string m_target;
    std::vector<std::string> m_dims;
    std::optional<bool> m_verdicts;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> checkSubcommand() {
    return std::make_unique<CheckSubcommand>();
}

} // namespace graft::cli
