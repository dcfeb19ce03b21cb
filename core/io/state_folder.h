#pragma once

#include <QString>

#include <filesystem>

namespace graft {

/// A subfolder, made on demand, of where Graft keeps what it remembers for the user, who alone can read it.
std::filesystem::path stateFolder(std::string_view name);
/// A subfolder of the user's cache, for files that are worth nothing once Graft has ended.
std::filesystem::path cacheFolder(std::string_view name);

std::filesystem::path toPath(const QString& text);
QString pathText(const std::filesystem::path& path);

} // namespace graft
