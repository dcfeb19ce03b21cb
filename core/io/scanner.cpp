#include "core/io/scanner.h"

#include "core/io/wire.h"
#include "core/model/limits.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// A body lies three messages below its graph; the rest is for the model, function and tensor around them.
constexpr int deepestMessage = 3 * limits::nesting + 8;

bool isPayload(int field) {
    using T = onnx::TensorProto;
    return field == T::kRawDataFieldNumber || field == T::kFloatDataFieldNumber || field == T::kDoubleDataFieldNumber ||
           field == T::kInt32DataFieldNumber || field == T::kInt64DataFieldNumber || field == T::kUint64DataFieldNumber;
}

/// Copies the file's messages into memory, less the payloads.
class Scanner {
public:
    Scanner(std::shared_ptr<const SourceFile> file, Model& model, const Progress& progress)
        : m_file(std::move(file)), m_model(model), m_progress(progress) {}

    std::string scan() { return message(wire::Message::Model, 0, m_file->size(), 0); }

private:
    struct Field {
        int number = 0;
        wire::Type type = wire::Varint;
        std::uint64_t start = 0;
        std::uint64_t payload = 0;
        std::uint64_t end = 0;
    };

    std::string_view window(std::uint64_t offset) {
        constexpr std::uint64_t windowSize = 1 << 14;
        if (offset < m_windowStart || offset >= m_windowStart + m_window.size()) {
            m_progress.report(static_cast<double>(offset) / static_cast<double>(m_file->size()));
            m_windowStart = offset;
            m_window.resize(std::min(windowSize, m_file->size() - offset));
            m_file->read(offset, m_window.data(), m_window.size());
        }
        return std::string_view(m_window).substr(offset - m_windowStart);
    }

    void copy(std::uint64_t begin, std::uint64_t end, std::string& into) {
        if (into.size() + (end - begin) > INT32_MAX)
            fail("{} has more than 2 GB of structure apart from its weights, which protobuf cannot hold.",
                 m_file->path().string());
        while (begin < end) {
            const std::string_view piece = window(begin).substr(0, end - begin);
            into += piece;
            begin += piece.size();
        }
    }

    [[noreturn]] static void overrun(std::uint64_t at, std::uint64_t needed, int depth) {
        throw WireError({at, depth == 0 ? needed : 0});
    }

    std::uint64_t varint(std::uint64_t& at, std::uint64_t end, int depth) {
        std::uint64_t number = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            if (at >= end)
                overrun(at, at + 1, depth);
            const auto byte = static_cast<unsigned char>(window(at++).front());
            number |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
            if (byte < 0x80)
                return number;
        }
        throw WireError({at});
    }

    Field field(std::uint64_t start, std::uint64_t end, int depth) {
        std::uint64_t at = start;
        const std::uint64_t tag = varint(at, end, depth);
        const auto type = static_cast<wire::Type>(tag & 7);
        if (tag >> 3 == 0 || tag > UINT32_MAX || type > wire::Fixed32)
            throw WireError({start});
        std::uint64_t length = 0;
        if (type == wire::Fixed64)
            length = sizeof(std::uint64_t);
        else if (type == wire::Fixed32)
            length = sizeof(std::uint32_t);
        else if (type == wire::Varint)
            varint(at, end, depth);
        else if (type == wire::Delimited)
            length = varint(at, end, depth);
        if (length > end - at)
            overrun(start, at + std::min<std::uint64_t>(length, INT64_MAX), depth);
        return {static_cast<int>(tag >> 3), type, start, at, at + length};
    }

    /// Calls `visit(field, isOwn)`. Fields inside a group, which only unknown fields can be, are not the message's own.
    template <class Visit>
    void forEachField(std::uint64_t begin, std::uint64_t end, int depth, Visit visit) {
        int groups = 0;
        while (begin < end) {
            const Field next = field(begin, end, depth);
            if (next.type == wire::GroupStart)
                ++groups;
            else if (next.type == wire::GroupEnd)
                --groups;
            visit(next, groups == 0);
            begin = next.end;
        }
    }

    std::string message(wire::Message kind, std::uint64_t begin, std::uint64_t end, int depth) {
        if (depth > deepestMessage)
            fail("The bodies in {} are nested more than {} deep, which is Graft's limit.", m_file->path().string(),
                 limits::nesting);
        if (kind == wire::Message::Tensor)
            return tensor(begin, end, depth);
        std::string bytes;
        forEachField(begin, end, depth, [&](const Field& field, bool isOwn) {
            const wire::Message child =
                isOwn && field.type == wire::Delimited ? wire::childOf(kind, field.number) : wire::Message::Other;
            if (child == wire::Message::Node && ++m_nodes > limits::nodes)
                fail("{} has more than {} nodes, which is Graft's limit.", m_file->path().string(), limits::nodes);
            if (child == wire::Message::Other || field.end - field.payload < wire::smallPayload) {
                copy(field.start, field.end, bytes);
                return;
            }
            const std::string inner = message(child, field.payload, field.end, depth + 1);
            (bytes += wire::header(field.number, inner.size())) += inner;
        });
        return bytes;
    }

    std::string tensor(std::uint64_t begin, std::uint64_t end, int depth) {
        Field payload;
        std::size_t payloads = 0;
        forEachField(begin, end, depth, [&](const Field& field, bool isOwn) {
            if (isOwn && isPayload(field.number) && payloads++ == 0)
                payload = field;
        });
        std::string bytes;
        // Data in several pieces is legal but unseen in practice, so it is simply loaded.
        if (payloads != 1 || payload.end - payload.payload < wire::smallPayload) {
            copy(begin, end, bytes);
            return bytes;
        }
        copy(begin, payload.start, bytes);
        copy(payload.end, end, bytes);
        onnx::TensorProto marker;
        setBlobMarker(marker,
                      m_model.addBlob({m_file, payload.payload, payload.end - payload.payload, payload.number}));
        return bytes + marker.SerializeAsString();
    }

    std::shared_ptr<const SourceFile> m_file;
    Model& m_model;
    const Progress& m_progress;
    std::string m_window;
    std::uint64_t m_windowStart = 0;
    std::size_t m_nodes = 0;
};

} // namespace

bool parseModel(std::string_view bytes, onnx::ModelProto& into) {
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                  static_cast<int>(bytes.size()));
    // A small message, which the scanner does not enter, can nest once for every two bytes.
    stream.SetRecursionLimit(deepestMessage + static_cast<int>(wire::smallPayload / 2));
    return into.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

onnx::ModelProto scanModel(const std::shared_ptr<const SourceFile>& file, Model& model, const Progress& progress) {
    onnx::ModelProto proto;
    if (!parseModel(Scanner(file, model, progress).scan(), proto))
        throw WireError({});
    return proto;
}

} // namespace graft
