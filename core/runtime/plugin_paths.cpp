#include "core/runtime/plugin_paths.h"

#include "core/io/state_folder.h"

#include <QCoreApplication>

#include <mutex>

namespace graft {

namespace {

std::mutex mutex;
PluginPaths current;

} // namespace

PluginPaths pluginPaths() {
    const std::scoped_lock lock(mutex);
    return current;
}

void setPluginPaths(std::vector<std::filesystem::path> paths) {
    const std::scoped_lock lock(mutex);
    current = {std::move(paths), current.revision + 1};
}

std::filesystem::path enginePluginPath() {
    return toPath(QCoreApplication::applicationDirPath()).parent_path() / "lib/graft/libgraft-onednn.so";
}

} // namespace graft
