// The subcommands that apply edit commands: to a file, to an empty model, or to the sample.

#include "app/cli/input_options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/document/sample_model.h"
#include "core/edit/command_help.h"
#include "core/jobs/edit_job.h"
#include "core/surgery/regions.h"

namespace graft::cli {
namespace {

void warnOfProblems(const std::vector<std::string>& problems) {
    constexpr std::size_t maxTold = 5;
    for (const std::string& problem : problems | std::views::take(maxTold))
        printMessage("warning: the saved model has a problem. " + problem);
    if (problems.size() > maxTold)
        printMessage("warning: there are more, which \"graft check\" lists.");
}

ExitCode tellRefusal(const Verification& verification, bool isStrict) {
    if (verification.result == Verification::Result::Untested)
        fail("The edits cannot be verified, and nothing was written. {}", verification.text);
    const std::string subject = verification.line.empty() ? "The unchanged model" : "\"" + verification.line + "\"";
    printMessage(formatted("{} fails the verification, and nothing was written. {}{}", subject, verification.text,
                           isStrict ? "" : " If that is meant, add --no-verify."));
    return Found;
}

void tellVerdict(const Verification& verification, const Terminal& terminal) {
    if (verification.result == Verification::Result::Untested)
        printMessage("not verified: " + verification.text);
    else if (verification.result == Verification::Result::Runs)
        terminal.tell("tried: " + verification.text);
    else if (!verification.text.empty())
        terminal.tell("verified: " + verification.text);
}

/// What the three have in common.
class EditingSubcommand : public Subcommand {
protected:
    void addEditing(CLI::App& command) {
        command.add_option("-o,--output", m_output, "The file to write; ONNX text if it ends in .onnxtxt")
            ->type_name("OUT");
        command.add_flag("--dry-run", m_isDryRun, "List what would change, and write nothing");
        command.add_option("--recipe", m_recipe, "A file of commands, one a line, applied first")->type_name("FILE");
        addList(command, "-e", m_commands, "'COMMAND'", "One command");
        command.add_flag("--external-data,!--one-file", m_externalData,
                         "Put the weights in a data file, or in the model; by default they stay as they are");
        command.add_flag(
            "--verify,!--no-verify", m_verify,
            "By default an edit that should keep the outputs is checked, and exits 1 with nothing written if it "
            "does not. --verify holds every edit to that, and --no-verify none");
        addJson(command, m_json);
    }

    /// Adds the options to `request`, which has the model.
    ExitCode edit(EditRequest request, const Session& session) const {
        const Terminal& terminal = session.terminal();
        if (m_output.empty() && !m_isDryRun)
            fail("--output is required, unless --dry-run is given.");
        request.recipe = m_recipe;
        request.commands = m_commands;
        request.verify = m_verify;
        if (!m_isDryRun)
            request.output = m_output;
        if (m_externalData)
            request.layout = *m_externalData ? WeightLayout::DataFile : WeightLayout::OneFile;

        const EditResult result = runJob(std::move(request), session.jobContext());
        if (m_json)
            printJson(result.toJson());
        for (const std::string& note : result.notes)
            terminal.tell("note: " + note);
        if (result.isRefused)
            return tellRefusal(result.verification, m_verify.value_or(false));
        tellVerdict(result.verification, terminal);
        warnOfProblems(result.problems);
        if (!result.changes) {
            terminal.tell(formatted("Saved {}: {}.", m_output, result.figures));
            return Fine;
        }
        if (m_json)
            return Fine;
        printDiff(result.changes->diff);
        printLine(formatted("Nothing was written. The edits would give {}.", result.figures));
        return Fine;
    }

private:
    std::string m_output;
    bool m_isDryRun = false;
    std::string m_recipe;
    std::vector<std::string> m_commands;
    std::optional<bool> m_externalData;
    std::optional<bool> m_verify;
    bool m_json = false;
};

class EditSubcommand final : public EditingSubcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(
            program, "edit", "Apply edit commands and save the result",
            "  graft edit in.onnx -o out.onnx -e 'rename input.1 image' -e 'set-shape image batch,3,640,640'\n"
            "  graft edit in.onnx --recipe fix.graft --dry-run\n"
            "  graft edit in.onnx -o out.onnx --external-data -e simplify -e 'set-opset 17'\n\n"
            "Commands. NODE is a node's name, or @VALUE for the node that makes that value. Where a command\n"
            "takes several, * and ? are wildcards. Add --in GRAPH to work in a body or function.\n\n" +
                helpOfAllCommands());
        addModel(command, m_model);
        addEditing(command);
        addTolerances(command, m_tolerance);
        m_inputs.addTo(command);
        return command;
    }

    ExitCode run(Session& session) override {
        EditRequest request{.model = session.open(m_model), .tolerance = m_tolerance, .origin = m_model};
        request.inputs = m_inputs.specFor(request.model, m_model, session.terminal());
        return edit(std::move(request), session);
    }

private:
    std::string m_model;
    ChosenTolerance m_tolerance;
    InputOptions m_inputs;
};

class NewSubcommand final : public EditingSubcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(
            program, "new", "Start a model from nothing, with the commands of edit",
            "  graft new -o out.onnx -e 'add-input x float32[n,4]' -e \"rewrite 'y = Relu (x)'\" -e 'add-output y'");
        addEditing(command);
        return command;
    }

    ExitCode run(Session& session) override { return edit({.model = emptyModel()}, session); }
};

class SampleSubcommand final : public EditingSubcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "sample", "Write a small image classifier to try Graft on",
                                          "  graft sample -o sample.onnx");
        addEditing(command);
        return command;
    }

    ExitCode run(Session& session) override { return edit({.model = sampleModel()}, session); }
};

} // namespace

std::unique_ptr<Subcommand> editSubcommand() {
    return std::make_unique<EditSubcommand>();
}

std::unique_ptr<Subcommand> newSubcommand() {
    return std::make_unique<NewSubcommand>();
}

std::unique_ptr<Subcommand> sampleSubcommand() {
    return std::make_unique<SampleSubcommand>();
}

} // namespace graft::cli
