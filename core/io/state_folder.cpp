#include "core/io/state_folder.h"

#include <QFile>
#include <QStandardPaths>

namespace graft {
namespace {

std::filesystem::path folderIn(QStandardPaths::StandardLocation base, std::string_view name) {
    const std::filesystem::path all = toPath(QStandardPaths::writableLocation(base)) / "graft";
    std::filesystem::path folder = all / name;
    // Whoever writes there reports the failure, with the name of its file.
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    // What is kept there comes from models, which may be private.
    std::filesystem::permissions(all, std::filesystem::perms::owner_all, ignored);
    return folder;
}

} // namespace

std::filesystem::path stateFolder(std::string_view name) {
    return folderIn(QStandardPaths::GenericStateLocation, name);
}

std::filesystem::path cacheFolder(std::string_view name) {
    return folderIn(QStandardPaths::GenericCacheLocation, name);
}

std::filesystem::path toPath(const QString& text) {
    return QFile::encodeName(text).toStdString();
}

QString pathText(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

} // namespace graft
