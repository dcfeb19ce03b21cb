#include "core/quantize/shelf.h"

#include "core/io/scratch_files.h"

#include <QFile>

namespace graft {

ValueData ShelvedValues::load() const {
    ValueData values;
    for (const auto& [id, entry] : m_entries) {
        Datum& datum = values[id] = entry.datum;
        if (entry.file)
            datum.tensor.bytes = mapScratchFile(*entry.file, false);
    }
    return values;
}

void Shelf::put(ShelvedValues& into, const ValueData& values) {
    constexpr std::size_t largestInMemory = 1024;
    const auto removeFile = [](const std::filesystem::path* path) {
        QFile::remove(*path);
        delete path;
    };
    for (const auto& [id, datum] : values) {
        ShelvedValues::Entry& entry = into.m_entries[id] = {datum};
        const std::string_view bytes = datum.tensor.bytes.view();
        if (bytes.size() <= largestInMemory) {
            // A copy, since the bytes may be a part of a long message of the runtime.
            entry.datum.tensor.bytes = Bytes(std::string(bytes));
            continue;
        }
        entry.file.reset(new std::filesystem::path(m_folder.path() / std::to_string(m_fileCount++)), removeFile);
        writeScratchFile(*entry.file, bytes);
        entry.datum.tensor.bytes = {};
    }
}

} // namespace graft
