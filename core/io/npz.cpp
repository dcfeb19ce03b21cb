#include "core/io/npy.h"
#include "core/model/error.h"

#include <zip.h>

#include <list>

namespace graft {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive openArchive(const std::filesystem::path& path, int flags) {
    int code = 0;
    Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        const std::string cause = zip_error_strerror(&error);
        zip_error_fini(&error);
        fail("Cannot open {}: {}.", path.string(), cause);
    }
    return archive;
}

} // namespace

void writeNpz(const std::filesystem::path& path, const NamedTensors& tensors) {
    std::list<std::string> contents;
    Archive archive = openArchive(path, ZIP_CREATE | ZIP_TRUNCATE);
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
}

} // namespace graft
