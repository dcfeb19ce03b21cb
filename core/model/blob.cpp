#include "core/model/blob.h"

#include "core/base/error.h"

#include <onnx/onnx_pb.h>

#include <random>
#include <ranges>

namespace graft {

BlobPatch::BlobPatch(std::uint64_t fileOffset, std::string newBytes, std::shared_ptr<const BlobPatch> earlierPatch)
    : offset(fileOffset), bytes(std::move(newBytes)), earlier(std::move(earlierPatch)) {}

/// Lets go of the earlier patches in a loop, because a long chain of destructors would overflow the stack.
BlobPatch::~BlobPatch() {
    while (earlier.use_count() == 1) {
        std::shared_ptr<const BlobPatch> next = earlier->earlier;
        earlier = std::move(next);
    }
}

bool Blob::isRaw() const {
    return field == rawDataField || field == onnx::TensorProto::kFloatDataFieldNumber ||
           field == onnx::TensorProto::kDoubleDataFieldNumber;
}

void Blob::requireReadable() const {
    if (!file)
        throw Error(problem);
    file->requireIntact();
}

std::string Blob::read() const {
    return read(0, length);
}

std::string Blob::read(std::uint64_t from, std::uint64_t count) const {
    requireReadable();
    const std::uint64_t start = offset + from;
    const std::uint64_t end = start + count;
    std::string bytes(count, '\0');
    file->read(start, bytes.data(), bytes.size());

    std::vector<const BlobPatch*> latestFirst;
    for (const BlobPatch* each = patch.get(); each; each = each->earlier.get())
        if (each->offset < end && each->offset + each->bytes.size() > start)
            latestFirst.push_back(each);
    for (const BlobPatch* each : latestFirst | std::views::reverse) {
        const std::uint64_t first = std::max(start, each->offset);
        const std::uint64_t last = std::min(end, each->offset + each->bytes.size());
        each->bytes.copy(&bytes[first - start], last - first, first - each->offset);
    }
    return bytes;
}

const std::string& blobMarkerKey() {
    static const std::string key = [] {
        std::random_device random;
        return formatted("graft{:08x}{:08x}", random(), random());
    }();
    return key;
}

BlobId blobMarker(const onnx::TensorProto& tensor) {
    if (tensor.external_data().empty() || tensor.external_data().rbegin()->key() != blobMarkerKey())
        return {};
    return {static_cast<std::uint32_t>(std::stoul(tensor.external_data().rbegin()->value()))};
}

void setBlobMarker(onnx::TensorProto& tensor, BlobId blob) {
    clearBlobMarker(tensor);
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(blobMarkerKey());
    entry.set_value(std::to_string(blob.index));
}

void clearBlobMarker(onnx::TensorProto& tensor) {
    if (blobMarker(tensor))
        tensor.mutable_external_data()->RemoveLast();
}

} // namespace graft
