#include "core/io/model_stream.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

struct Field {
    int number = 0;
    std::string_view whole;
    /// Empty unless the field is delimited.
    std::string_view payload;
};

/// For bytes that protobuf has just written, which are well formed.
Field firstField(std::string_view bytes) {
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                  static_cast<int>(bytes.size()));
    const std::uint32_t tag = stream.ReadTag();
    std::uint32_t length = 0;
    const bool read = (tag & 7) == wire::Delimited
                          ? stream.ReadVarint32(&length)
                          : google::protobuf::internal::WireFormatLite::SkipField(&stream, tag);
    if (!read)
        fail("The model holds an unknown field that cannot be written.");
    const auto start = static_cast<std::size_t>(stream.CurrentPosition());
    return {static_cast<int>(tag >> 3), bytes.substr(0, start + length), bytes.substr(start, length)};
}

} // namespace

std::string serialized(const onnx::ModelProto& proto) {
    std::string bytes;
    if (proto.ByteSizeLong() > INT32_MAX || !proto.SerializeToString(&bytes))
        fail("The model has more than 2 GB of structure apart from its weights, which protobuf cannot hold.");
    return bytes;
}

ModelStream::ModelStream(const Model& model, const onnx::ModelProto& proto) : m_model(model) {
    addMessage(wire::Message::Model, serialized(proto));
}

void ModelStream::add(std::string bytes, BlobId blob) {
    m_size += bytes.size() + (blob ? m_model.blob(blob).length : 0);
    m_pieces.push_back({std::move(bytes), blob});
}

void ModelStream::addMessage(wire::Message kind, std::string_view bytes) {
    if (kind == wire::Message::Tensor) {
        addTensor(bytes);
        return;
    }
    std::string plain;
    while (!bytes.empty()) {
        const Field field = firstField(bytes);
        bytes.remove_prefix(field.whole.size());
        const wire::Message child = wire::childOf(kind, field.number);
        if (child == wire::Message::Other || !field.payload.contains(blobMarkerKey())) {
            plain += field.whole;
            continue;
        }
        // The header goes in front once the length is known.
        const std::size_t headerPiece = m_pieces.size();
        add(std::exchange(plain, {}));
        const std::uint64_t start = m_size;
        addMessage(child, field.payload);
        const std::string header = wire::header(field.number, m_size - start);
        m_pieces[headerPiece].bytes += header;
        m_size += header.size();
    }
    add(std::move(plain));
}

void ModelStream::addTensor(std::string_view bytes) {
    onnx::TensorProto tensor;
    if (!tensor.ParseFromString(bytes))
        fail("A tensor of the model cannot be written.");
    const BlobId id = blobMarker(tensor);
    clearBlobMarker(tensor);
    const Blob& blob = m_model.blob(id);
    const std::string rest = tensor.SerializeAsString();
    // Where protobuf would put the field, so that an unedited model keeps its very bytes.
    std::string_view after = rest;
    while (!after.empty() && firstField(after).number < blob.field)
        after.remove_prefix(firstField(after).whole.size());
    add(rest.substr(0, rest.size() - after.size()) + wire::header(blob.field, blob.length), id);
    add(std::string(after));
}

std::vector<std::pair<BlobId, std::uint64_t>>
ModelStream::writeTo(PendingFile& file, const std::function<void(std::uint64_t)>& afterPiece) const {
    std::vector<std::pair<BlobId, std::uint64_t>> offsets;
    for (const Piece& piece : m_pieces) {
        file.write(piece.bytes);
        if (!piece.blob)
            continue;
        const Blob& blob = m_model.blob(piece.blob);
        blob.requireReadable();
        offsets.emplace_back(piece.blob, file.size());
        file.copy(blob, afterPiece);
    }
    return offsets;
}

} // namespace graft
