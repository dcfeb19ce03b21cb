#pragma once

#include "core/io/scratch_folder.h"
#include "core/runtime/run_copy.h"

namespace graft {

/// Values that wait on disk until they are needed. Their files go with the last copy.
class ShelvedValues {
public:
    ValueData load() const;
    void erase(ValueId id) { m_entries.erase(id); }

private:
    friend class Shelf;

    struct File {
        explicit File(std::filesystem::path name) : path(std::move(name)) {}
        ~File();
        File(const File&) = delete;
        File& operator=(const File&) = delete;

        std::filesystem::path path;
    };
    struct Entry {
        /// With no bytes, if there is a file.
        Datum datum;
        Shared<File> file;
    };
    std::map<ValueId, Entry> m_entries;
};

/// Keeps the data of many samples out of memory.
class Shelf {
public:
    void put(ShelvedValues& into, const ValueData& values);

private:
    ScratchFolder m_folder{ScratchFolder::Purpose::Run};
    std::size_t m_fileCount = 0;
};

} // namespace graft
