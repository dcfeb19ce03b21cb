#include "core/model/blob.h"

#include "core/model/error.h"

#include <onnx/onnx_pb.h>

#include <random>

namespace graft {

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
    requireReadable();
    std::string bytes(length, '\0');
    file->read(offset, bytes.data(), bytes.size());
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
