#include "core/jobs/plugins_job.h"

#include "core/base/json.h"

namespace graft {
namespace {

QJsonArray parametersJson(const std::vector<CustomOp::Parameter>& parameters) {
    return jsonList(parameters | std::views::transform(&CustomOp::Parameter::text));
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
                               {"inputs", parametersJson(op.inputs)},
                               {"outputs", parametersJson(op.outputs)}});
    return {{"path", json(plugin.path.string())}, {"ops", ops}};
}

} // namespace

QJsonObject PluginsResult::toJson() const {
    QJsonArray list;
    for (const Plugin& plugin : plugins)
        list.append(pluginJson(plugin));
    const QJsonObject build{{"version", json(runtime.version)},
                            {"library", install.isBuiltIn() ? QJsonValue() : json(install.library.string())},
                            {"plugin_failures", jsonList(runtime.pluginFailures)}};
    return {{"plugins", list},
            {"runtime", build},
            {"providers", jsonList(runtime.providers)},
            {"engines", jsonList(Engine::names)}};
}

PluginsResult runJob(const PluginsRequest& request, const JobContext& context) {
    const std::unique_ptr<Runtime> runtime = context.runtimes();
    return {request.plugins, runtime->install(), runtime->facts(context.startStage("Asking the runtime"))};
}

} // namespace graft
