#include "core/quantize/shelf.h"

#include "core/io/scratch_files.h"

#include <QFile>

namespace graft {

ShelvedValues::File::~File() {
    QFile::remove(path);
}

ValueData ShelvedValues::load() const {
    ValueData values;
    for (const auto& [id, entry] : m_entries) {
        Datum& datum = values[id] = entry.datum;
        if (entry.file)
            datum.tensor.bytes = mapScratchFile(entry.file->path, false);
    }
    return values;
}

void Shelf::put(ShelvedValues& into, const ValueData& values) {
    constexpr std::size_t largestInMemory = 1024;
    for (const auto& [id, datum] : values) {
        ShelvedValues::Entry& entry = into.m_entries[id] = {datum};
        const std::string_view bytes = datum.tensor.bytes.view();
        if (bytes.size() <= largestInMemory) {
            // A copy, since the bytes may be a part of a long message of the runtime.
            entry.datum.tensor.bytes = Bytes(std::string(bytes));
            continue;
        }
        entry.file = std::make_shared<ShelvedValues::File>(m_folder.path() / std::to_string(m_fileCount++));
        writeScratchFile(entry.file->path, bytes);
        entry.datum.tensor.bytes = {};
    }
}

} // namespace graft
