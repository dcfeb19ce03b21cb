#include "core/plugins/plugin.h"

#include "core/base/text.h"
#include "core/ops/declaration_text.h"
#include "core/ops/declared_ops.h"
#include "core/plugins/stock_ops.h"
#include "core/runtime/plugin_paths.h"
#include "core/runtime/worker_client.h"

#include <QCborArray>

namespace graft {
namespace fs = std::filesystem;
using namespace Qt::StringLiterals;

namespace {

using Arity = OpParameter::Arity;

std::vector<CustomOp::Parameter> readParameters(const QCborValue& list) {
    std::vector<CustomOp::Parameter> parameters;
    for (const QCborValue each : list.toArray())
        parameters.push_back({static_cast<int>(each["type"_L1].toInteger()),
                              each["fewest"_L1].isInteger()  ? Arity::Variadic
                              : each["optional"_L1].toBool() ? Arity::Optional
                                                             : Arity::Required,
                              static_cast<int>(each["fewest"_L1].toInteger(1)), each["homogeneous"_L1].toBool()});
    return parameters;
}

CustomOp readCustomOp(const QCborValue& op) {
    return {std::string(canonicalDomain(textOf(op["domain"_L1]))),
            textOf(op["name"_L1]),
            static_cast<int>(op["since"_L1].toInteger()),
            static_cast<int>(op["api"_L1].toInteger()),
            textOf(op["provider"_L1]),
            op["v2"_L1].toBool(),
            op["shapes"_L1].toBool(),
            readParameters(op["inputs"_L1]),
            readParameters(op["outputs"_L1])};
}

Plugin describe(const fs::path& given, const Progress& progress) {
    std::error_code missing;
    Plugin plugin{fs::canonical(given, missing)};
    if (missing || fs::is_directory(plugin.path))
        fail("{}.", missing ? missing.message() : "It is a folder");
    const QCborValue report = WorkerClient().ask(
        {.task = RunRequest::Task::Describe, .plugins = {plugin.path}, .patience = pluginPatience}, progress);
    for (const QCborValue op : report["ops"_L1].toArray())
        plugin.customOps.push_back(readCustomOp(op));
    if (plugin.customOps.empty())
        fail("It registers no op.");
    plugin.ops = parseDeclarations(textOf(report["declarations"_L1]), "Its declarations");
    for (OpDef& op : stockOps(plugin)) {
        const auto isSame = [&op](const OpDef& other) { return other.domain == op.domain && other.name == op.name; };
        if (std::ranges::all_of(plugin.ops,
                                [&](const OpDef& other) { return other.takesAnyAttribute || !isSame(other); }))
            plugin.ops.push_back(std::move(op));
    }
    return plugin;
}

std::vector<Plugin> used;

void publish() {
    std::vector<OpDef> ops;
    for (const Plugin& plugin : used)
        ops.append_range(plugin.ops);
    setPluginPaths(used | std::views::transform(&Plugin::path) | std::ranges::to<std::vector>());
    setPluginOps(std::move(ops));
}

} // namespace

std::string CustomOp::Parameter::text() const {
    return formatted("{}{}{}", arity == Arity::Optional ? "optional " : "",
                     type == dtype::undefined ? "any" : elementType(type).name, arity == Arity::Variadic ? "…" : "");
}

std::string CustomOp::signature() const {
    const auto text = [](const Parameter& parameter) { return parameter.text(); };
    return formatted("({}) → {}", joined(inputs, ", ", text), joined(outputs, ", ", text));
}

Plugin readPlugin(const fs::path& path, const Progress& progress) {
    try {
        return describe(path, progress);
    } catch (const Cancelled&) {
        throw;
    } catch (const WorkerHang&) {
        fail("Cannot load the plugin {}. It hangs: it had not registered its ops after {} seconds.", path.string(),
             pluginPatience.count());
    } catch (const WorkerDeath& death) {
        fail("Cannot load the plugin {}. It brought down the process that loaded it. {}", path.string(), death.what());
    } catch (const Error& error) {
        fail("Cannot load the plugin {}. {}", path.string(), error.what());
    }
}

void usePlugin(Plugin plugin) {
    for (const Plugin& other : used)
        for (const auto& [op, rival] : std::views::cartesian_product(plugin.ops, other.ops))
            if (other.path != plugin.path && op.domain == rival.domain && op.name == rival.name)
                fail("Cannot load the plugin {}. It clashes with {}: both have the op {}.", plugin.path.string(),
                     other.path.string(), qualifiedName(op.domain, op.name));
    const auto earlier = std::ranges::find(used, plugin.path, &Plugin::path);
    (earlier == used.end() ? used.emplace_back() : *earlier) = std::move(plugin);
    publish();
}

void dropPlugin(const fs::path& path) {
    std::erase_if(used, [path](const Plugin& plugin) { return plugin.path == path; });
    publish();
}

const std::vector<Plugin>& usedPlugins() {
    return used;
}

std::vector<std::string> executionProviders(const Progress& progress) {
    std::vector<std::string> names;
    for (const QCborValue name : WorkerClient().ask({.task = RunRequest::Task::ListProviders}, progress).toArray())
        names.push_back(textOf(name));
    return names;
}

} // namespace graft
