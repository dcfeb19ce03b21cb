#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/plugins/plugin.h"
#include "core/runtime/runtime_options.h"

namespace graft::cli {

namespace {

template <class Items, class ToText>
QJsonArray textsJson(const Items& items, ToText toText) {
    QJsonArray array;
    for (const auto& item : items)
        array.append(json(std::invoke(toText, item)));
    return array;
}

QJsonObject pluginJson(const Plugin& plugin) {
    QJsonArray ops;
    for (const CustomOp& op : plugin.customOps)
        ops.append(QJsonObject{{"domain", json(op.domain)},
                               {"name", json(op.name)},
                               {"since_version", op.sinceVersion},
                               {"api_version", op.apiVersion},
                               {"provider", json(op.provider)},
                               {"is_v2", op.isV2},
                               {"inputs", textsJson(op.inputs, &CustomOp::Parameter::text)},
                               {"outputs", textsJson(op.outputs, &CustomOp::Parameter::text)}});
    return {{"path", json(plugin.path.string())}, {"ops", ops}};
}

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

    ExitCode run(Terminal& /*terminal*/) override {
        for (const std::string& path : m_libraries)
            usePlugin(readPlugin(path));
        const std::vector<std::string> providers = executionProviders();
        if (m_json) {
            QJsonArray list;
            for (const Plugin& plugin : usedPlugins())
                list.append(pluginJson(plugin));
            printJson({{"plugins", list},
                       {"providers", textsJson(providers, std::identity())},
                       {"engines", textsJson(Engine::names, std::identity())}});
            return Fine;
        }
        printTable({{"Execution providers", joined(providers, ", ")}, {"Engines", joined(Engine::names, ", ")}}, "");
        for (const Plugin& plugin : usedPlugins()) {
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
