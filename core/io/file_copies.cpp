#include "core/io/file_copies.h"

#include "core/io/state_folder.h"

#include <QTemporaryFile>

namespace graft {
namespace {

/// A file that is being filled, with a name for it in messages.
struct Destination {
    QFile& file;
    QString name;

    void require(bool succeeded) const {
        if (!succeeded)
            fail("Cannot write weights to {}: {}.", name.toStdString(), file.errorString().toStdString());
    }

    void write(std::uint64_t offset, std::string_view bytes) const {
        require(file.seek(static_cast<qint64>(offset)));
        require(file.write(QByteArray::fromRawData(bytes.begin(), std::ssize(bytes))) == std::ssize(bytes));
        require(file.flush());
    }

    void copy(const SourceFile& source, const std::set<ByteRange>& parts, const Progress& progress) const {
        constexpr std::uint64_t pieceSize = 1 << 20;
        std::string piece;
        for (const ByteRange& part : parts) {
            for (std::uint64_t done = 0; done < part.length; done += pieceSize) {
                progress.check();
                piece.resize(std::min(pieceSize, part.length - done));
                source.read(part.offset + done, piece.data(), piece.size());
                write(part.offset + done, piece);
            }
        }
    }
};

std::shared_ptr<const SourceFile> makeNameless(const std::function<void(const Destination&)>& fill) {
    // QTemporaryFile gives the file no lasting name, and SourceFile keeps it alive through a handle of its own. It is
    // made on the journals' file system, so that a journal can keep it by giving it a name there.
    QTemporaryFile file(pathText(stateFolder("weights") / "XXXXXX"));
    if (!file.open()) // A machine with no home folder has only the temporary one.
        file.setFileTemplate(pathText(std::filesystem::temp_directory_path() / "graft-XXXXXX"));
    const Destination destination{file, file.fileTemplate()};
    destination.require(file.isOpen() || file.open());
    fill(destination);
    return std::make_shared<const SourceFile>(file.handle(), std::filesystem::path());
}

} // namespace

std::shared_ptr<const SourceFile> namelessFile(std::string_view bytes) {
    return makeNameless([bytes](const Destination& destination) { destination.write(0, bytes); });
}

std::shared_ptr<const SourceFile> namelessCopy(const SourceFile& source, const std::set<ByteRange>& parts,
                                               const Progress& progress) {
    return makeNameless([&](const Destination& destination) { destination.copy(source, parts, progress); });
}

void writeCopy(const SourceFile& source, const std::set<ByteRange>& parts, const std::filesystem::path& path) {
    QFile file(path);
    const Destination destination{file, pathText(path)};
    destination.require(file.open(QIODevice::WriteOnly | QIODevice::NewOnly, QFile::ReadOwner | QFile::WriteOwner));
    destination.copy(source, parts, {});
}

} // namespace graft
