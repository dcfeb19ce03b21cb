#include "core/io/pending_file.h"

#include <QDir>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace graft {
namespace fs = std::filesystem;
namespace {

fs::perms newFilePermissions() {
    static const mode_t mask = [] {
        const mode_t current = ::umask(S_IWGRP | S_IWOTH);
        ::umask(current);
        return current;
    }();
    return static_cast<fs::perms>(0666 & ~mask);
}

/// Makes a rename survive a power cut. Some file systems cannot, which is no reason to fail the save.
void syncFolder(const fs::path& folder) {
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        ::fsync(descriptor);
        ::close(descriptor);
    }
}

} // namespace

PendingFile::PendingFile(fs::path target) : m_target(std::move(target)) {
    std::error_code absent;
    const fs::file_status existing = fs::status(m_target, absent);
    if (fs::exists(existing) && !fs::is_regular_file(existing))
        refuse(fs::is_directory(existing) ? "it is a folder" : "it is not a regular file");
    if (fs::exists(existing) && !fs::is_symlink(m_target) && ::access(m_target.c_str(), W_OK) != 0)
        refuse("it is read-only");
    m_file.setFileTemplate(QDir(fs::absolute(m_target).parent_path()).filePath(".graft-XXXXXX.part"));
    if (!m_file.open())
        refuse(m_file.errorString().toStdString());
}

void PendingFile::refuse(const std::string& cause) const {
    fail("Cannot write {}: {}.", m_target.string(), cause);
}

void PendingFile::write(std::string_view bytes) {
    if (m_file.write(bytes.data(), static_cast<qint64>(bytes.size())) != std::ssize(bytes))
        refuse(m_file.errorString().toStdString());
    m_size += bytes.size();
}

void PendingFile::copy(const SourceFile& source, std::uint64_t offset, std::uint64_t length,
                       const std::function<void(std::uint64_t)>& afterPiece) {
    constexpr std::uint64_t pieceSize = 1 << 20;
    for (const std::uint64_t end = offset + length; offset < end; offset += m_buffer.size()) {
        m_buffer.resize(std::min(pieceSize, end - offset));
        source.read(offset, m_buffer.data(), m_buffer.size());
        write(m_buffer);
        if (afterPiece)
            afterPiece(m_buffer.size());
    }
}

void PendingFile::commit() {
    if (!m_file.flush())
        refuse(m_file.errorString().toStdString());
    std::error_code error;
    const fs::file_status replaced = fs::symlink_status(m_target, error);
    const fs::perms permissions = fs::is_regular_file(replaced) ? replaced.permissions() : newFilePermissions();
    ::fchmod(m_file.handle(), static_cast<mode_t>(permissions));
    if (::fsync(m_file.handle()) != 0)
        refuse(systemError());
    // Asking for the name gives the file one. Until then Linux keeps it nameless, so a kill leaves nothing behind.
    fs::rename(QFile::encodeName(m_file.fileName()).toStdString(), m_target, error);
    if (error)
        refuse(error.message());
    m_file.setAutoRemove(false);
    syncFolder(fs::absolute(m_target).parent_path());
}

void writeFile(const fs::path& path, std::string_view bytes) {
    PendingFile file(path);
    file.write(bytes);
    file.commit();
}

std::string readFile(const fs::path& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        fail("Cannot open {}: {}.", path.string(), file.errorString().toStdString());
    return file.readAll().toStdString();
}

} // namespace graft
