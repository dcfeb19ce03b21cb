#include "core/runtime/runtime_install.h"

#include "core/base/error.h"
#include "core/base/platform/shared_library.h"

#include <algorithm>

namespace graft {
namespace fs = std::filesystem;

namespace {

/// By name. None for what is no readable folder.
std::vector<fs::path> entriesOf(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        entries.push_back(entry->path());
    std::ranges::sort(entries);
    return entries;
}

bool isFolder(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_directory(path, unreadable);
}

/// Empty if the folder has none.
fs::path runtimeLibraryIn(const fs::path& folder) {
    for (const fs::path& entry : entriesOf(folder))
        if (libraryNameOf(entry) == "onnxruntime")
            return entry;
    return {};
}

/// The folder itself may hold packages, as after `pip install --target`.
std::vector<fs::path> packageFoldersOf(const fs::path& environment) {
    std::vector<fs::path> folders{environment};
    for (const char* parent : {"lib", "lib64", "local/lib"})
        for (const fs::path& entry : entriesOf(environment / parent))
            if (entry.filename().string().starts_with("python"))
                folders.append_range(std::array{entry / "site-packages", entry / "dist-packages"});
    return folders;
}

void addPluginsIn(const fs::path& folder, int depth, std::vector<fs::path>& plugins) {
    for (const fs::path& entry : entriesOf(folder)) {
        const std::string name = libraryNameOf(entry);
        const auto isSame = [&name](const fs::path& known) { return libraryNameOf(known) == name; };
        const bool isProvider = name.starts_with("onnxruntime_providers_") && !name.ends_with("_shared");
        if (isProvider && std::ranges::none_of(plugins, isSame))
            plugins.push_back(entry);
        else if (depth > 0 && isFolder(entry))
            addPluginsIn(entry, depth - 1, plugins);
    }
}

void addPackages(const fs::path& packages, RuntimeInstall& install) {
    constexpr int maxDepth = 2;
    for (const fs::path& package : entriesOf(packages))
        if (package.filename().string().starts_with("onnxruntime_"))
            addPluginsIn(package, maxDepth, install.providerPlugins);
    for (const fs::path& package : entriesOf(packages / "nvidia"))
        if (isFolder(package / "lib"))
            install.libraryFolders.push_back(package / "lib");
    if (isFolder(packages / "tensorrt_libs"))
        install.libraryFolders.push_back(packages / "tensorrt_libs");
}

fs::path runtimeLibraryUnder(const fs::path& folder) {
    std::vector<fs::path> places;
    for (const fs::path& packages : packageFoldersOf(folder))
        places.push_back(packages / "onnxruntime/capi");
    places.append_range(std::array{folder / "capi", folder, folder / "lib", folder / "lib64"});
    for (const fs::path& place : places)
        if (fs::path library = runtimeLibraryIn(place); !library.empty())
            return library;
    fail("{} holds no library of ONNX Runtime. Name a libonnxruntime library, or a Python environment that has "
         "onnxruntime 1.24 or later installed.",
         folder.string());
}

} // namespace

RuntimeInstall RuntimeInstall::find(const fs::path& given) {
    if (given == "builtin")
        return {};
    std::error_code error;
    if (!fs::exists(given, error))
        fail("There is no runtime at \"{}\": no such file or folder.", given.string());
    // Links are not followed, since the interpreter of a virtual environment is one that leads out of it.
    RuntimeInstall install{.source = fs::absolute(given).lexically_normal()};
    if (!install.source.has_filename())
        install.source = install.source.parent_path();

    fs::path environment;
    if (isFolder(install.source))
        environment = install.source;
    else if (install.source.filename().string().starts_with("python"))
        environment = install.source.parent_path().parent_path();
    install.library = environment.empty() ? install.source : runtimeLibraryUnder(environment);

    const fs::path folder = install.library.parent_path();
    if (folder.filename() == "capi") {
        addPackages(folder.parent_path().parent_path(), install);
        return install;
    }
    addPluginsIn(folder, 0, install.providerPlugins);
    if (!environment.empty())
        for (const fs::path& packages : packageFoldersOf(environment))
            addPackages(packages, install);
    return install;
}

} // namespace graft
