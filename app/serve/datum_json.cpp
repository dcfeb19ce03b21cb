#include "app/serve/datum_json.h"

#include "app/serve/fields.h"
#include "core/base/text.h"
#include "core/io/scratch_files.h"
#include "core/model/limits.h"
#include "core/ops/literals.h"

#include <QCoreApplication>

namespace graft::serve {
namespace {

constexpr std::size_t largestInlineTensor = 128 << 10;

QString toBase64(std::string_view bytes) {
    return QString::fromLatin1(QByteArrayView(bytes).toByteArray().toBase64());
}

std::string fromBase64(const std::string& text) {
    const auto decoded =
        QByteArray::fromBase64Encoding(QByteArray::fromStdString(text), QByteArray::AbortOnBase64DecodingErrors);
    if (!decoded)
        fail("The bytes of a tensor are not in base64.");
    return decoded.decoded.toStdString();
}

Dims dimsIn(const Fields& fields) {
    Dims dims;
    for (const QJsonValue size : fields.list("shape"))
        dims.push_back(size.toInteger(-1));
    if (dims.size() > limits::rank || !elementCount(dims))
        fail("The shape of a tensor must be up to {} whole numbers from 0 up.", limits::rank);
    return dims;
}

} // namespace

QJsonObject DatumJson::write(const Datum& datum) {
    if (datum.kind == Datum::Kind::Tensor)
        return writeTensor(datum.tensor);
    if (datum.kind == Datum::Kind::EmptyOptional)
        return {{"empty", true}};
    QJsonArray items;
    for (const Datum& item : datum.items)
        items.append(write(item));
    return {{datum.kind == Datum::Kind::Map ? "map" : "sequence", items}};
}

QJsonObject DatumJson::writeTensor(const Tensor& tensor) {
    QJsonArray shape;
    for (const std::int64_t size : tensor.dims)
        shape.append(static_cast<qint64>(size));
    const ElementType& type = elementType(tensor.type);
    QJsonObject encoded{{"type", json(type.name)}, {"shape", shape}, {"bits", type.bits}};
    const std::string_view bytes = tensor.bytes.view();
    if (tensor.type == dtype::string) {
        QJsonArray strings;
        for (const std::string& text : tensor.strings)
            strings.append(toBase64(text));
        encoded["strings"] = strings;
    } else if (bytes.size() <= largestInlineTensor || m_folder.empty()) {
        encoded["bytes"] = toBase64(bytes);
    } else {
        // The client may still map a file of a server that has crashed.
        const std::string name = formatted("reply-{}-{}", QCoreApplication::applicationPid(), m_nextFile++);
        writeScratchFile(m_folder / name, bytes);
        encoded["file"] = json(name);
    }
    return encoded;
}

Datum DatumJson::read(const QJsonValue& encoded) const {
    const Fields fields = Fields::of(encoded);
    if (fields.has("empty"))
        return {.kind = Datum::Kind::EmptyOptional};
    if (!fields.has("sequence") && !fields.has("map"))
        return {.tensor = readTensor(encoded.toObject())};

    const bool isMap = fields.has("map");
    Datum datum{.kind = isMap ? Datum::Kind::Map : Datum::Kind::Sequence};
    const char* itemsKey = isMap ? "map" : "sequence";
    for (const QJsonValue item : fields.list(itemsKey))
        datum.items.push_back(read(item));
    if (!isMap)
        return datum;
    const auto isList = [](const Datum& item) { return item.tensor.dims.size() == 1; };
    const bool hasTwoLists = datum.items.size() == 2 && std::ranges::all_of(datum.items, isList);
    if (!hasTwoLists || datum.items[0].tensor.dims != datum.items[1].tensor.dims)
        fail("A map needs a list of keys and a list of as many values.");
    if (const int keyType = datum.items[0].tensor.type; keyType != dtype::int64 && keyType != dtype::string)
        fail("The keys of a map must be int64 or strings.");
    return datum;
}

Tensor DatumJson::readTensor(const QJsonObject& encoded) const {
    const Fields fields(encoded);
    Tensor tensor{.type = parseElementType(fields.text("type")), .dims = dimsIn(fields)};
    if (tensor.type == dtype::string) {
        for (const std::string& text : fields.words("strings"))
            tensor.strings.push_back(fromBase64(text));
        if (elementCount(tensor.dims) != tensor.strings.size())
            fail("The shape {} does not fit {}.", dimsText(tensor.dims), counted(tensor.strings.size(), "string"));
        return tensor;
    }
    tensor.bytes = fields.has("file") ? mapFile(fields.text("file")) : Bytes(fromBase64(fields.text("bytes")));
    const std::size_t size = tensor.bytes.view().size();
    if (tensor.type == dtype::undefined || byteCount(tensor.type, tensor.dims) != size)
        fail("A tensor of {} does not fit {}.", describe({.tensor = tensor}), counted(size, "byte"));
    return tensor;
}

Bytes DatumJson::mapFile(const std::string& name) const {
    if (m_folder.empty() || name.contains('/'))
        fail("The file \"{}\" of a tensor does not lie in the folder of --files.", name);
    // The result names no file, since a runtime takes only files of its own folder by their names.
    const auto mapped = std::make_shared<const Bytes>(mapScratchFile(m_folder / name, false));
    return {mapped, mapped->view()};
}

} // namespace graft::serve
