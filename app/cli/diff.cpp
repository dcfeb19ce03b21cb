#include "app/cli/html_option.h"
#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/jobs/diff_job.h"

namespace graft::cli {
namespace {

class DiffSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "diff", "List the nodes, attributes and weights that differ between two models",
                          "  graft diff old.onnx new.onnx\n  git difftool -y -x 'graft diff --window' -- model.onnx");
        addModel(command, m_model);
        command.add_option("NEWER", m_otherModel, "The later model")->required();
        CLI::Option* window = command.add_flag("--window", m_window, "Show them on the later model's graph");
        m_html.addTo(command)->excludes(window);
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        const auto open = [&session](const std::string& path) {
            return session.holds(path) ? session.open(path) : openVersion(path, session.terminal().start("Opening"));
        };
        const Model before = open(m_model);
        const Model after = open(m_otherModel);
        const DiffResult result = runJob(DiffRequest{before, after}, session.jobContext());
        if (m_html.isGiven())
            writeDiffReport(m_html.fileAbout(m_otherModel, std::filesystem::path(m_model).filename().string()), after,
                            result.diff, session.terminal().start("Drawing"));
        if (m_json)
            printJson(result.toJson());
        else
            printDiff(result.diff);
        return result.diff.changes.empty() ? Fine : Found;
    }

    std::optional<std::pair<std::string, std::string>> diffInWindow() const override {
        return m_window ? std::optional(std::pair(m_otherModel, m_model)) : std::nullopt;
    }

    bool paints() const override { return m_html.isGiven(); }

private:
    std::string m_model;
    std::string m_otherModel;
    bool m_window = false;
    HtmlOption m_html;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> diffSubcommand() {
    return std::make_unique<DiffSubcommand>();
}

} // namespace graft::cli
