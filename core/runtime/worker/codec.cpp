#include "core/runtime/worker/codec.h"

#include "core/base/error.h"
#include "core/io/scratch_files.h"

#include <QtEndian>

namespace graft {
namespace fs = std::filesystem;

std::string framed(const google::protobuf::MessageLite& message) {
    const std::size_t size = message.ByteSizeLong();
    if (size > INT32_MAX)
        fail("More than 2 GB of strings and attributes cannot be passed to or from the runtime at once.");
    std::string bytes(messageHeaderSize, '\0');
    qToLittleEndian<quint64>(size, bytes.data());
    if (!message.AppendToString(&bytes))
        fail("A message for the runtime could not be written.");
    return bytes;
}

std::size_t messageSize(std::string_view header) {
    return qFromLittleEndian<quint64>(header.begin());
}

void parseMessage(std::string_view bytes, google::protobuf::MessageLite& message) {
    if (!message.ParseFromString(bytes))
        fail("A message was damaged on its way between Graft and its worker.");
}

void DatumCodec::write(const Datum& datum, message::Datum& into) {
    // Each mapping counts against a limit of about 65,000, so small tensors travel in the message.
    constexpr std::size_t maxInlineTensor = 1 << 17;
    // Half of what protobuf takes.
    constexpr std::size_t maxInlineTotal = 1 << 30;
    into.set_kind(std::to_underlying(datum.kind));
    for (const Datum& item : datum.items)
        write(item, *into.add_items());

    const Tensor& tensor = datum.tensor;
    into.set_element_type(tensor.type);
    into.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
    into.mutable_strings()->Assign(tensor.strings.begin(), tensor.strings.end());
    const std::string_view data = tensor.bytes.view();
    if (data.size() <= maxInlineTensor && m_inlineBytes + data.size() <= maxInlineTotal) {
        into.set_data(data);
        m_inlineBytes += data.size();
    } else {
        into.set_file(fileHolding(tensor.bytes).filename().native());
    }
}

fs::path DatumCodec::fileHolding(const Bytes& bytes) {
    // A result of an earlier run lies in the scratch folder already.
    if (bytes.file().parent_path() == m_scratch)
        return bytes.file();
    const fs::path& path = m_written.emplace_back(m_scratch / formatted("{}-{}", m_prefix, m_nextFile++));
    writeScratchFile(path, bytes.view());
    return path;
}

std::vector<fs::path> DatumCodec::finishMessage() {
    m_inlineBytes = 0;
    return std::exchange(m_written, {});
}

Datum DatumCodec::read(const message::Datum& from, Files files) const {
    const bool isKnownKind = from.kind() <= std::to_underlying(Datum::Kind::EmptyOptional);
    Datum datum{.kind = static_cast<Datum::Kind>(from.kind())};
    // A map is its keys and its values.
    if (!isKnownKind || (datum.kind == Datum::Kind::Map && from.items_size() != 2))
        fail("A value was damaged on its way between Graft and its worker.");
    for (const message::Datum& item : from.items())
        datum.items.push_back(read(item, files));
    if (datum.kind != Datum::Kind::Tensor)
        return datum;

    Tensor& tensor = datum.tensor;
    tensor.type = from.element_type();
    tensor.dims.assign(from.dims().begin(), from.dims().end());
    tensor.strings.assign(from.strings().begin(), from.strings().end());
    const fs::path file = fs::path(from.file()).filename();
    tensor.bytes = file.empty() ? Bytes(from.data()) : mapScratchFile(m_scratch / file, files == Files::Owned);
    if (byteCount(tensor.type, tensor.dims) != tensor.bytes.view().size() ||
        (tensor.type == dtype::string && tensor.strings.size() != tensor.count()))
        fail("A tensor was damaged on its way between Graft and its worker.");
    return datum;
}

} // namespace graft
