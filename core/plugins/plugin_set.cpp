#include "core/plugins/plugin_set.h"

#include "core/ops/declared_ops.h"

#include <mutex>

namespace graft {

struct PluginSet::SharedLibraries {
    std::mutex mutex;
    PluginLibraries current;
};

PluginSet::PluginSet() : m_libraries(std::make_shared<SharedLibraries>()) {}

PluginSet::~PluginSet() {
    if (!m_plugins.empty())
        setPluginOps({});
}

void PluginSet::add(Plugin plugin) {
    for (const Plugin& other : m_plugins) {
        if (other.path == plugin.path)
            continue;
        for (const auto& [op, rival] : std::views::cartesian_product(plugin.ops, other.ops))
            if (op.domain == rival.domain && op.name == rival.name)
                fail("Cannot load the plugin {}. It clashes with {}: both have the op {}.", plugin.path.string(),
                     other.path.string(), qualifiedName(op.domain, op.name));
    }
    const auto earlier = std::ranges::find(m_plugins, plugin.path, &Plugin::path);
    if (earlier == m_plugins.end())
        m_plugins.push_back(std::move(plugin));
    else
        *earlier = std::move(plugin);
    publish();
}

void PluginSet::remove(const std::filesystem::path& path) {
    // The path is copied, since it may be that of the plugin which goes.
    std::erase_if(m_plugins, [path](const Plugin& plugin) { return plugin.path == path; });
    publish();
}

void PluginSet::setRuntime(RuntimeInstall runtime) {
    m_hasChosenRuntime = true;
    const std::scoped_lock lock(m_libraries->mutex);
    m_libraries->current.runtime = std::move(runtime);
    ++m_libraries->current.revision;
}

const Plugin* PluginSet::find(const std::filesystem::path& path) const {
    const auto found = std::ranges::find(m_plugins, path, &Plugin::path);
    return found == m_plugins.end() ? nullptr : &*found;
}

PluginLibrarySource PluginSet::libraries() const {
    return [shared = m_libraries] {
        const std::scoped_lock lock(shared->mutex);
        return shared->current;
    };
}

void PluginSet::publish() {
    std::vector<OpDef> ops;
    std::vector<std::filesystem::path> paths;
    for (const Plugin& plugin : m_plugins) {
        ops.append_range(plugin.ops);
        paths.push_back(plugin.path);
    }
    {
        const std::scoped_lock lock(m_libraries->mutex);
        m_libraries->current.paths = std::move(paths);
        ++m_libraries->current.revision;
    }
    setPluginOps(std::move(ops));
}

} // namespace graft
