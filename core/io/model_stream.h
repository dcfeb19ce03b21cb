#pragma once

#include "core/io/pending_file.h"
#include "core/io/wire.h"
#include "core/model/model.h"

namespace graft {

/// The bytes of a model file, with the payloads of marked tensors still in their own files. The reverse of the scanner.
class ModelStream {
public:
    ModelStream(const Model& model, const onnx::ModelProto& proto);

    std::uint64_t size() const { return m_size; }
    /// Returns the offset at which each blob was written.
    std::vector<std::pair<BlobId, std::uint64_t>> writeTo(PendingFile& file,
                                                          const std::function<void(std::uint64_t)>& afterPiece) const;

private:
    /// Bytes, then a blob if there is one.
    struct Piece {
        std::string bytes;
        BlobId blob;
    };

    void add(std::string bytes, BlobId blob = {});
    void addMessage(wire::Message kind, std::string_view bytes);
    void addTensor(std::string_view bytes);

    const Model& m_model;
    std::vector<Piece> m_pieces;
    std::uint64_t m_size = 0;
};

/// Throws if the message is too large for protobuf.
std::string serialized(const onnx::ModelProto& proto);

} // namespace graft
