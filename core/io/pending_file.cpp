#include "core/io/pending_file.h"

#include "core/base/platform/files.h"
#include "core/base/text.h"
#include "core/io/output_guard.h"

#include <QDir>

namespace graft {
namespace fs = std::filesystem;
bool isStream(const fs::path& path) {
    std::error_code absent;
    return fs::is_other(path, absent) || ownDescriptorAt(path);
}

PendingFile::PendingFile(fs::path target, Kind kind)
    : m_target(std::move(target)), m_audience(kind == Kind::Private ? Audience::ownerOnly() : OutputGuard::audience()) {
    if (kind == Kind::Output)
        OutputGuard::requireNotRead(m_target);
    if (isStream(m_target)) {
        openStream();
        return;
    }
    std::error_code absent;
    if (fs::is_directory(m_target, absent))
        refuse("it is a folder");
    if (fs::is_regular_file(fs::symlink_status(m_target, absent)) && !isWritable(m_target))
        refuse("it is read-only");
    m_temporary.setFileTemplate(QDir(fs::absolute(m_target).parent_path()).filePath(".graft-XXXXXX.part"));
    if (!m_temporary.open())
        refuse(m_temporary.errorString().toStdString());
}

void PendingFile::openStream() {
    m_file = &m_stream;
    const int descriptor = openStreamForWriting(m_target);
    if (descriptor < 0)
        refuse(systemError());
    if (!m_stream.open(descriptor, QIODevice::WriteOnly, QFileDevice::AutoCloseHandle))
        refuse(m_stream.errorString().toStdString());
}

void PendingFile::refuse(const std::string& cause) const {
    fail("Cannot write {}: {}.", m_target.string(), cause);
}

void PendingFile::write(std::string_view bytes) {
    if (m_file->write(bytes.data(), static_cast<qint64>(bytes.size())) != std::ssize(bytes))
        refuse(m_file->errorString().toStdString());
    m_size += bytes.size();
}

void PendingFile::copy(const Blob& blob, const std::function<void(std::uint64_t)>& afterPiece) {
    constexpr std::uint64_t pieceSize = 1 << 20;
    for (std::uint64_t from = 0; from < blob.length; from += pieceSize) {
        const std::string piece = blob.read(from, std::min(pieceSize, blob.length - from));
        write(piece);
        if (afterPiece)
            afterPiece(piece.size());
    }
}

std::shared_ptr<const SourceFile> PendingFile::finish() {
    if (!m_file->flush())
        refuse(m_file->errorString().toStdString());
    if (m_stream.isOpen())
        return nullptr;
    const fs::path folder = fs::weakly_canonical(fs::absolute(m_target).parent_path());
    return std::make_shared<const SourceFile>(m_temporary.handle(), folder / m_target.filename());
}

void PendingFile::commit() {
    if (!finish())
        return;
    sync();
    renameTo(m_target);
}

std::shared_ptr<const SourceFile> PendingFile::commitIfFree(const fs::path& path) {
    finish();
    sync();
    // An empty file claims the name, since every file system can create one exclusively.
    if (!createIfAbsent(path))
        return nullptr;
    renameTo(path);
    return std::make_shared<const SourceFile>(m_temporary.handle(), fs::weakly_canonical(path));
}

void PendingFile::sync() {
    m_audience.applyTo(m_temporary.handle(), m_target);
    if (!syncFile(m_temporary.handle()))
        refuse(systemError());
}

void PendingFile::renameTo(const fs::path& path) {
    std::error_code error;
    // Asking for the name gives the file one. Until then Linux keeps it nameless, so a kill leaves nothing behind.
    fs::rename(QFile::encodeName(m_temporary.fileName()).toStdString(), path, error);
    if (error)
        refuse(error.message());
    m_temporary.setAutoRemove(false);
    syncFolder(fs::absolute(path).parent_path());
}

void writeFile(const fs::path& path, std::string_view bytes, PendingFile::Kind kind) {
    PendingFile file(path, kind);
    file.write(bytes);
    file.commit();
}

std::string readFile(const fs::path& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        fail("Cannot open {}: {}.", path.string(), file.errorString().toStdString());
    OutputGuard::noteRead(path);
    return file.readAll().toStdString();
}

} // namespace graft
