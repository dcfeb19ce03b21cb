#include "core/io/npz_reader.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/npy.h"

#include <zip.h>

namespace graft {
namespace {

zip_t* openArchive(const std::string& bytes, const std::string& source) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* buffer = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
    zip_t* archive = buffer ? zip_open_from_source(buffer, ZIP_RDONLY, &error) : nullptr;
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (!archive) {
        zip_source_free(buffer);
        fail("Cannot open {}: {}.", source, cause);
    }
    return archive;
}

/// Grows with what is really there, since the size that an archive states may be false.
std::string readEntry(zip_t* archive, zip_uint64_t index, const std::string& name) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(zip_fopen_index(archive, index, 0), zip_fclose);
    if (!entry)
        fail("Cannot read {}: {}.", name, zip_strerror(archive));
    std::string bytes;
    std::string piece(1 << 16, '\0');
    while (const zip_int64_t got = zip_fread(entry.get(), piece.data(), piece.size())) {
        if (got < 0)
            fail("Cannot read {}: {}.", name, zip_file_strerror(entry.get()));
        bytes.append(piece, 0, static_cast<std::size_t>(got));
    }
    return bytes;
}

} // namespace

NpzReader::NpzReader(std::string bytes, std::string source)
    : m_bytes(std::move(bytes)), m_source(std::move(source)), m_archive(openArchive(m_bytes, m_source), zip_discard) {
    constexpr std::string_view extension = ".npy";
    for (zip_uint64_t index = 0; std::cmp_less(index, zip_get_num_entries(m_archive.get(), 0)); ++index) {
        const char* entryName = zip_get_name(m_archive.get(), index, 0);
        const std::string_view name = entryName ? entryName : "";
        // The Finder of macOS adds a twin of each file to an archive.
        if (!lowerCase(name).ends_with(extension) || name.starts_with("__MACOSX/"))
            continue;
        m_names.emplace_back(name.substr(0, name.size() - extension.size()));
        m_entries.push_back(index);
    }
    if (m_names.empty())
        fail("{} is a zip archive with no NumPy array in it. If torch.save wrote it, save the tensor with numpy.save.",
             m_source);
}

Tensor NpzReader::read(const std::string& name) const {
    const auto position = static_cast<std::size_t>(std::ranges::find(m_names, name) - m_names.begin());
    const std::string source = formatted("\"{}\" in {}", name, m_source);
    return parseNpy(readEntry(m_archive.get(), m_entries.at(position), source), source);
}

Tensor NpzReader::readOne(const std::string& name) const {
    if (std::ranges::contains(m_names, name))
        return read(name);
    std::vector<std::string> candidates = m_names;
    if (candidates.size() > 1)
        std::erase_if(candidates, isLabelName);
    if (candidates.size() != 1)
        fail("{} holds the arrays {}, and one is needed. Save that one by itself{}.", m_source, joined(m_names, ", "),
             name.empty() ? "" : formatted(", or call it \"{}\"", name));
    return read(candidates.front());
}

bool isLabelName(std::string_view name) {
    static const auto names = splitList("label labels target targets class classes y y_true", ' ');
    return std::ranges::contains(names, lowerCase(name));
}

} // namespace graft
