#pragma once

#include "core/base/platform/source_file.h"
#include "core/base/progress.h"

#include <set>

namespace graft {

// Files that Graft makes to hold weights for itself. Only their owner can read them.

struct ByteRange {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    auto operator<=>(const ByteRange&) const = default;
};

/// A file with no name, so that nothing is left behind however Graft ends.
std::shared_ptr<const SourceFile> namelessFile(std::string_view bytes);

// A copy holds the given parts of a file at their own offsets, with holes between them.

std::shared_ptr<const SourceFile> namelessCopy(const SourceFile& source, const std::set<ByteRange>& parts,
                                               const Progress& progress);
void writeCopy(const SourceFile& source, const std::set<ByteRange>& parts, const std::filesystem::path& path);

} // namespace graft
