#include "core/document/own_weights.h"

#include "core/io/file_copies.h"

#include <map>

namespace graft {

std::vector<std::pair<BlobId, Blob>> copyBorrowedWeights(const Model& model, BlobId firstNew,
                                                         const Progress& progress) {
    std::map<const SourceFile*, std::vector<BlobId>> borrowed;
    for (BlobId id = firstNew; id.index < model.blobCount(); ++id.index) {
        const SourceFile* file = model.blob(id).file.get();
        // A file with no path is one that Graft made.
        if (file && !file->path().empty())
            borrowed[file].push_back(id);
    }
    for (BlobId id{0}; id < firstNew && !borrowed.empty(); ++id.index)
        borrowed.erase(model.blob(id).file.get());

    std::vector<std::pair<BlobId, Blob>> moved;
    for (const auto& [file, ids] : borrowed) {
        std::set<ByteRange> parts;
        for (const BlobId id : ids)
            parts.insert({model.blob(id).offset, model.blob(id).length});
        const std::shared_ptr<const SourceFile> copy = namelessCopy(*file, parts, progress);
        for (const BlobId id : ids)
            moved.emplace_back(id, model.blob(id)).second.file = copy;
    }
    return moved;
}

} // namespace graft
