#pragma once

#include "core/base/platform/source_file.h"
#include "core/model/ids.h"
#include "core/model/onnx_fwd.h"

#include <optional>

namespace graft {

/// A few bytes that stand in for those of a file. With them, setting one cell of a weight does not copy the weight.
struct BlobPatch {
    BlobPatch(std::uint64_t fileOffset, std::string newBytes, std::shared_ptr<const BlobPatch> earlierPatch);
    ~BlobPatch();
    BlobPatch(const BlobPatch&) = delete;
    BlobPatch& operator=(const BlobPatch&) = delete;

    /// Counted from the start of the file.
    std::uint64_t offset = 0;
    std::string bytes;
    /// Where two patches overlap, the later one counts.
    std::shared_ptr<const BlobPatch> earlier;
};

/// The bytes of one tensor, left in the file that they came from.
struct Blob {
    static constexpr int rawDataField = 9;

    /// Null if the bytes cannot be reached; `problem` then says why.
    std::shared_ptr<const SourceFile> file;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    /// The TensorProto field whose payload the bytes are.
    int field = rawDataField;
    /// The data file as the model names it. None for bytes inside the model file.
    std::optional<std::string> location;
    std::string problem;
    /// The latest patch, if the bytes are not just those of the file.
    std::shared_ptr<const BlobPatch> patch;

    /// Whether the bytes are laid out as in `raw_data`. The integer fields hold varints instead.
    bool isRaw() const;
    void requireReadable() const;
    std::string read() const;
    /// The `count` bytes that start `from` bytes into the blob.
    std::string read(std::uint64_t from, std::uint64_t count) const;
};

/// A TensorProto in memory points to its Blob with an extra `external_data` entry, which travels with every copy of
/// the proto and is taken out on the way to a file. Its key is random per process, so that no file can forge one.
const std::string& blobMarkerKey();
BlobId blobMarker(const onnx::TensorProto& tensor);
void setBlobMarker(onnx::TensorProto& tensor, BlobId blob);
void clearBlobMarker(onnx::TensorProto& tensor);

} // namespace graft
