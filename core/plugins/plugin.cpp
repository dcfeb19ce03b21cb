#include "core/plugins/plugin.h"

#include "core/base/text.h"
#include "core/ops/declaration_text.h"
#include "core/plugins/stock_ops.h"

namespace graft {
namespace fs = std::filesystem;

namespace {

Plugin describe(const fs::path& given, const RuntimeFactory& runtimes, const Progress& progress) {
    std::error_code missing;
    Plugin plugin{fs::canonical(given, missing)};
    if (missing || fs::is_directory(plugin.path))
        fail("{}.", missing ? missing.message() : "It is a folder");
    const LibraryContents contents = runtimes()->describeLibrary(plugin.path, pluginTimeLimit, progress);
    plugin.customOps = contents.ops;
    if (plugin.customOps.empty())
        fail("It registers no op.");
    plugin.ops = parseDeclarations(contents.declarations, "Its declarations");
    for (OpDef& op : stockOps(plugin, runtimes)) {
        const auto isSame = [&op](const OpDef& other) { return other.domain == op.domain && other.name == op.name; };
        if (std::ranges::all_of(plugin.ops,
                                [&](const OpDef& other) { return other.takesAnyAttribute || !isSame(other); }))
            plugin.ops.push_back(std::move(op));
    }
    return plugin;
}

} // namespace

Plugin readPlugin(const fs::path& path, const RuntimeFactory& runtimes, const Progress& progress) {
    try {
        return describe(path, runtimes, progress);
    } catch (const Cancelled&) {
        throw;
    } catch (const RuntimeHang&) {
        fail("Cannot load the plugin {}. It hangs: it had not registered its ops after {} seconds.", path.string(),
             pluginTimeLimit.count());
    } catch (const RuntimeDeath& death) {
        fail("Cannot load the plugin {}. It brought down the process that loaded it. {}", path.string(), death.what());
    } catch (const Error& error) {
        fail("Cannot load the plugin {}. {}", path.string(), error.what());
    }
}

} // namespace graft
