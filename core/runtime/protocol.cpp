#include "core/runtime/protocol.h"

#include "core/base/error.h"
#include "core/io/cbor.h"
#include "core/runtime/scratch_files.h"

#include <QCborArray>
#include <QCborMap>
#include <QFile>
#include <QtEndian>

namespace graft {
namespace fs = std::filesystem;
using namespace Qt::StringLiterals;

QCborValue asCbor(std::string_view text) {
    return QByteArrayView(text).toByteArray();
}

std::string textOf(const QCborValue& value) {
    return value.toByteArray().toStdString();
}

namespace {

QByteArray framed(const QCborMap& message) {
    const QByteArray body = message.toCborValue().toCbor();
    QByteArray header(Codec::headerSize, '\0');
    qToLittleEndian<qint64>(body.size(), header.data());
    return header + body;
}

Datum readDatum(const QCborValue& value, const fs::path& scratch, bool ownFiles) {
    Datum datum{.kind = static_cast<Datum::Kind>(integerOf(value["kind"_L1]))};
    for (const QCborValue item : value["items"_L1].toArray())
        datum.items.push_back(readDatum(item, scratch, ownFiles));
    if (datum.kind > Datum::Kind::EmptyOptional || (datum.kind == Datum::Kind::Map && datum.items.size() != 2))
        fail("A value was damaged on its way between Graft and its worker.");
    if (datum.kind != Datum::Kind::Tensor)
        return datum;
    Tensor& tensor = datum.tensor;
    tensor.type = static_cast<int>(integerOf(value["type"_L1]));
    for (const QCborValue dim : value["dims"_L1].toArray())
        tensor.dims.push_back(integerOf(dim));
    for (const QCborValue text : value["strings"_L1].toArray())
        tensor.strings.push_back(textOf(text));
    const fs::path file = fs::path(textOf(value["file"_L1])).filename();
    tensor.bytes = file.empty() ? Bytes(textOf(value["bytes"_L1])) : mapScratchFile(scratch / file, ownFiles);
    if (byteCount(tensor.type, tensor.dims) != tensor.bytes.view().size() ||
        (tensor.type == dtype::string && tensor.strings.size() != tensor.count()))
        fail("A tensor was damaged on its way between Graft and its worker.");
    return datum;
}

} // namespace

class Codec::Writer {
public:
    explicit Writer(Codec& codec) : m_codec(codec) {}

    QCborMap write(const Datum& datum) {
        QCborArray items;
        for (const Datum& item : datum.items)
            items.append(write(item));
        QCborArray dims;
        for (const std::int64_t dim : datum.tensor.dims)
            dims.append(static_cast<qint64>(dim));
        QCborArray strings;
        for (const std::string& text : datum.tensor.strings)
            strings.append(asCbor(text));
        QCborMap map{{"kind"_L1, static_cast<int>(datum.kind)},
                     {"items"_L1, items},
                     {"type"_L1, datum.tensor.type},
                     {"dims"_L1, dims},
                     {"strings"_L1, strings}};
        // Each mapping counts against a limit of about 65,000, so small tensors travel in the message.
        constexpr std::size_t largestInline = 1 << 17;
        const Bytes& bytes = datum.tensor.bytes;
        if (bytes.view().size() <= largestInline)
            map["bytes"_L1] = asCbor(bytes.view());
        else
            map["file"_L1] = asCbor(fileFor(bytes).filename().native());
        return map;
    }

    std::vector<fs::path> written;

private:
    fs::path fileFor(const Bytes& bytes) {
        if (bytes.file().parent_path() == m_codec.m_scratch)
            return bytes.file();
        const fs::path& path =
            written.emplace_back(m_codec.m_scratch / formatted("{}-{}", m_codec.m_prefix, m_codec.m_nextFile++));
        writeScratchFile(path, bytes.view());
        return path;
    }

    Codec& m_codec;
};

QByteArray Codec::encode(const RunRequest& request, std::span<const fs::path> libraries) {
    for (const fs::path& path : std::exchange(m_lent, {}))
        QFile::remove(path);
    Writer writer(*this);
    QCborArray feeds;
    for (const auto& [name, datum] : request.feeds)
        feeds.append(QCborArray{asCbor(name), writer.write(datum)});
    QCborArray fetch;
    for (const std::string& name : request.fetch)
        fetch.append(asCbor(name));
    QCborMap session;
    for (const auto& [key, value] : request.options.session)
        session.insert(asCbor(key), asCbor(value));
    QCborArray plugins;
    for (const fs::path& path : libraries)
        plugins.append(asCbor(path.native()));
    const Repeats& repeats = request.repeats;
    m_lent = std::move(writer.written);
    return framed({{"task"_L1, std::to_underlying(request.task)},
                   {"model"_L1, asCbor(request.model)},
                   {"feeds"_L1, feeds},
                   {"fetch"_L1, fetch},
                   {"prepack"_L1, request.prepack},
                   {"optimisation"_L1, std::to_underlying(request.options.optimisation)},
                   {"threads"_L1, request.options.threads},
                   {"session"_L1, session},
                   {"provider"_L1, asCbor(request.options.provider)},
                   {"stays"_L1, request.staysLoaded},
                   {"repeats"_L1, QCborArray{repeats.warmUp, repeats.fewest, repeats.most, repeats.seconds}},
                   {"profile"_L1, asCbor(request.profilePrefix.native())},
                   {"plugins"_L1, plugins},
                   {"copy"_L1, asCbor(request.optimisedCopy.native())}});
}

QByteArray Codec::encode(const RunReply& reply) {
    Writer writer(*this);
    QCborArray values;
    for (const Datum& datum : reply.values)
        values.append(writer.write(datum));
    return framed({{"error"_L1, asCbor(reply.error)}, {"values"_L1, values}, {"report"_L1, reply.report}});
}

RunRequest Codec::decodeRequest(const QByteArray& message) const {
    const QCborValue map = QCborValue::fromCbor(message);
    RunRequest request{.task = static_cast<RunRequest::Task>(integerOf(map["task"_L1])),
                       .model = textOf(map["model"_L1]),
                       .prepack = map["prepack"_L1].toBool(),
                       .options = {static_cast<RuntimeOptions::Optimisation>(integerOf(map["optimisation"_L1])),
                                   static_cast<int>(integerOf(map["threads"_L1]))},
                       .staysLoaded = map["stays"_L1].toBool(),
                       .optimisedCopy = textOf(map["copy"_L1]),
                       .profilePrefix = textOf(map["profile"_L1])};
    request.options.provider = textOf(map["provider"_L1]);
    const QCborValue repeats = map["repeats"_L1];
    request.repeats = {static_cast<int>(integerOf(repeats[0])), static_cast<int>(integerOf(repeats[1])),
                       static_cast<int>(integerOf(repeats[2])), repeats[3].toDouble()};
    for (const QCborValue path : map["plugins"_L1].toArray())
        request.plugins.emplace_back(textOf(path));
    for (const auto [key, value] : map["session"_L1].toMap())
        request.options.session[textOf(key)] = textOf(value);
    for (const QCborValue feed : map["feeds"_L1].toArray())
        request.feeds.emplace_back(textOf(feed[0]), readDatum(feed[1], m_scratch, false));
    for (const QCborValue name : map["fetch"_L1].toArray())
        request.fetch.push_back(textOf(name));
    return request;
}

RunReply Codec::decodeReply(const QByteArray& message) const {
    const QCborValue map = QCborValue::fromCbor(message);
    RunReply reply{.error = textOf(map["error"_L1]), .report = map["report"_L1]};
    for (const QCborValue value : map["values"_L1].toArray())
        reply.values.push_back(readDatum(value, m_scratch, true));
    return reply;
}

qint64 Codec::messageSize(const QByteArray& header) {
    return qFromLittleEndian<qint64>(header.data());
}

} // namespace graft
