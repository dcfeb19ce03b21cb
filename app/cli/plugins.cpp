#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/jobs/plugins_job.h"

namespace graft::cli {

namespace {

class PluginsSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "plugins", "List the ops of custom-op libraries, the providers and the engines",
                          "  graft plugins\n  graft plugins ./libmy_ops.so --json");
        command.add_option("LIBRARY", m_libraries, "Custom-op libraries");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        for (const std::string& path : m_libraries)
            session.loadPlugin(path);
        const PluginsResult result = runJob(PluginsRequest{session.plugins().all()}, session.jobContext());
        if (m_json) {
            printJson(result.toJson());
            return Fine;
        }
        const std::string origin = result.install.isBuiltIn() ? "built in" : result.install.library.string();
        printTable({{"ONNX Runtime", formatted("{} ({})", result.runtime.version, origin)},
                    {"Execution providers", joined(result.runtime.providers, ", ")},
                    {"Engines", joined(Engine::names, ", ")}},
                   "");
        for (const std::string& failure : result.runtime.pluginFailures)
            printLine(failure);
        for (const Plugin& plugin : result.plugins) {
            Rows rows;
            for (const CustomOp& op : plugin.customOps)
                rows.emplace_back(qualifiedName(op.domain, op.name),
                                  formatted("{}  from opset {}, API {}{}, {}", op.signature(), op.sinceVersion,
                                            op.apiVersion, op.isV2 ? " (V2)" : "", op.provider));
            printSection(plugin.path.string(), rows);
        }
        return Fine;
    }

private:
    std::vector<std::string> m_libraries;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> pluginsSubcommand() {
    return std::make_unique<PluginsSubcommand>();
}

} // namespace graft::cli
