#include "core/io/scratch_files.h"

#include "core/base/error.h"

#include <QFile>

namespace graft {

Bytes mapScratchFile(const std::filesystem::path& path, bool owned) {
    const std::shared_ptr<QFile> file(new QFile(path), [path, owned](QFile* mapped) {
        delete mapped;
        if (owned)
            QFile::remove(path);
    });
    const uchar* data = file->open(QIODevice::ReadOnly) ? file->map(0, file->size(), QFile::MapPrivateOption) : nullptr;
    if (!data)
        fail("Cannot map {}: {}.", path.string(), file->errorString().toStdString());
    const std::string_view view(reinterpret_cast<const char*>(data), static_cast<std::size_t>(file->size()));
    file->close();
    return {file, view, path};
}

void writeScratchFile(const std::filesystem::path& path, std::string_view bytes) {
    QFile file(path);
    if (!file.open(QIODevice::WriteOnly, QFile::ReadOwner | QFile::WriteOwner) ||
        file.write(bytes.data(), static_cast<qint64>(bytes.size())) != std::ssize(bytes) || !file.flush())
        fail("Cannot write {}: {}.", path.string(), file.errorString().toStdString());
}

} // namespace graft
