#include "core/io/named_tensors.h"

#include "core/base/error.h"
#include "core/io/datum_files.h"
#include "core/io/npz_reader.h"
#include "core/io/pending_file.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QtEndian>

namespace graft {
namespace {

int safetensorsType(const QString& name) {
    static const std::map<QString, const char*> types{
        {"F64", "float64"}, {"F32", "float32"}, {"F16", "float16"}, {"BF16", "bfloat16"}, {"I64", "int64"},
        {"I32", "int32"},   {"I16", "int16"},   {"I8", "int8"},     {"U64", "uint64"},    {"U32", "uint32"},
        {"U16", "uint16"},  {"U8", "uint8"},    {"BOOL", "bool"}};
    return types.contains(name) ? findElementType(types.at(name))->number : dtype::undefined;
}

/// The file is the length of a header, that header in JSON, and the data that it points into.
NamedTensors readSafetensors(const std::filesystem::path& path) {
    constexpr std::size_t lengthBytes = 8;
    const std::string file = readFile(path);
    const std::string_view bytes = file;
    const quint64 headerLength = bytes.size() < lengthBytes ? UINT64_MAX : qFromLittleEndian<quint64>(bytes.begin());
    const bool holdsHeader = bytes.size() >= lengthBytes && headerLength <= bytes.size() - lengthBytes;
    const QJsonDocument header = QJsonDocument::fromJson(
        holdsHeader ? QByteArrayView(bytes.substr(lengthBytes, headerLength)).toByteArray() : QByteArray());
    if (!header.isObject())
        fail("{} is damaged, or is no safetensors file.", path.string());
    const std::string_view data = bytes.substr(lengthBytes + headerLength);

    std::multimap<qint64, std::pair<std::string, Tensor>> byOffset;
    for (const QString& key : header.object().keys()) {
        if (key == "__metadata__")
            continue;
        const QJsonValue entry = header[key];
        Tensor tensor{safetensorsType(entry["dtype"].toString())};
        if (tensor.type == dtype::undefined)
            fail("In {}, \"{}\" has the type \"{}\", which Graft does not read.", path.string(), key.toStdString(),
                 entry["dtype"].toString().toStdString());
        for (const QJsonValue size : entry["shape"].toArray())
            tensor.dims.push_back(size.toInteger(-1));
        const qint64 start = entry["data_offsets"][0].toInteger(-1);
        const qint64 end = entry["data_offsets"][1].toInteger(-1);
        if (start < 0 || end < start || end > std::ssize(data) ||
            byteCount(tensor.type, tensor.dims) != static_cast<std::uint64_t>(end - start))
            fail("In {}, the data of \"{}\" is cut off or does not fit its shape.", path.string(), key.toStdString());
        tensor.bytes = Bytes(std::string(data.substr(start, end - start)));
        byOffset.emplace(start, std::pair(key.toStdString(), std::move(tensor)));
    }
    return {std::from_range, byOffset | std::views::values};
}

} // namespace

NamedTensors readNamedTensors(const std::filesystem::path& path) {
    if (hasExtension(path, ".safetensors"))
        return readSafetensors(path);
    if (!hasExtension(path, ".npz"))
        fail("{} is neither a .npz nor a .safetensors file.", path.string());
    const NpzReader archive(readFile(path), path.string());
    NamedTensors tensors;
    for (const std::string& name : archive.names())
        tensors.emplace_back(name, archive.read(name));
    return tensors;
}

} // namespace graft
