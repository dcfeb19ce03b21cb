#include "core/base/error.h"
#include "core/io/npy.h"
#include "core/io/pending_file.h"

#include <zip.h>

#include <list>

namespace graft {
namespace {

using ZipBuffer = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

/// Builds the archive in memory, since libzip would write a file by its own rules and not by those of PendingFile.
ZipBuffer zipOf(const NamedTensors& tensors, const std::filesystem::path& path) {
    ZipBuffer buffer(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr),
                                                           zip_discard);
    if (!archive)
        throw std::bad_alloc();
    // The archive frees its buffer when it is closed, and the buffer must outlive it.
    zip_source_keep(buffer.get());

    std::list<std::string> contents;
    for (const auto& [name, tensor] : tensors) {
        const std::string& bytes = contents.emplace_back(toNpy(tensor, name));
        zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
        const zip_int64_t index = zip_file_add(archive.get(), (name + ".npy").c_str(), source, ZIP_FL_OVERWRITE);
        if (index < 0) {
            zip_source_free(source);
            fail("Cannot write {}: {}.", path.string(), zip_strerror(archive.get()));
        }
        zip_set_file_compression(archive.get(), static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
    }
    if (zip_close(archive.get()) != 0)
        fail("Cannot write {}: {}.", path.string(), zip_strerror(archive.get()));
    std::ignore = archive.release();
    return buffer;
}

} // namespace

void writeNpz(const std::filesystem::path& path, const NamedTensors& tensors) {
    if (tensors.empty())
        fail("Cannot write {}: there is no tensor to put into it.", path.string());
    PendingFile file(path);
    const ZipBuffer zip = zipOf(tensors, path);
    std::string piece(1 << 20, '\0');
    zip_source_open(zip.get());
    while (const zip_int64_t got = zip_source_read(zip.get(), piece.data(), piece.size())) {
        if (got < 0)
            fail("Cannot write {}: {}.", path.string(), zip_error_strerror(zip_source_error(zip.get())));
        file.write(std::string_view(piece).substr(0, static_cast<std::size_t>(got)));
    }
    file.commit();
}

} // namespace graft
