#include "core/document/journal/record_codec.h"

#include "core/base/error.h"

#include <QDataStream>
#include <QIODevice>
#include <onnx/onnx_pb.h>

namespace graft::journal {
namespace {

constexpr QDataStream::Version streamVersion = QDataStream::Qt_6_0;

// Each of these serves a Writer and a Reader, so the two cannot disagree on the order of the fields.

void transferPort(auto& stream, auto& port) {
    stream.transfer(port.value, port.info, port.added);
}

void transferNode(auto& stream, auto& node) {
    stream.transfer(node.graph, node.proto, node.inputs, node.outputs, node.bodies, node.order, node.edited);
}

void transferValue(auto& stream, auto& value) {
    stream.transfer(value.graph, value.name, value.initializer, value.sparseInitializer, value.declared, value.edited);
}

void transferGraph(auto& stream, auto& graph, const Graph& before) {
    stream.transfer(graph.proto, graph.function, graph.owner, graph.attribute, graph.sorted);
    stream.transferList(graph.inputs, before.inputs);
    stream.transferList(graph.outputs, before.outputs);
    stream.transferList(graph.valueInfo, before.valueInfo);
    stream.transferList(graph.initializers, before.initializers);
}

void transferRoot(auto& stream, auto& root, const Root& before) {
    stream.transfer(root.proto, root.main);
    stream.transferList(root.functions, before.functions);
}

const Graph& graphOrEmpty(const Model& model, GraphId id) {
    static const Graph empty;
    return model.has(id) ? model.graph(id) : empty;
}

class Writer {
public:
    explicit Writer(QByteArray& bytes) : m_stream(&bytes, QIODevice::WriteOnly) {
        m_stream.setVersion(streamVersion);
        write(blobMarkerKey());
    }

    void transfer(const auto&... fields) { (write(fields), ...); }

    /// A list can be as long as the graph, so it is stored as the positions that went and the items that were appended.
    template <class T>
    void transferList(const IdList<T>& list, const IdList<T>& before) {
        std::vector<std::uint32_t> removed;
        std::vector<T> appended;
        if (!list.isCopyOf(before)) {
            auto next = list.begin();
            std::uint32_t position = 0;
            for (const T& item : before) {
                if (next != list.end() && *next == item)
                    ++next;
                else
                    removed.push_back(position);
                ++position;
            }
            appended.assign(next, list.end());
        }
        transfer(removed, appended);
    }

    /// Writes each id, whether `model` has it, and if so what `writeRecord` writes.
    template <class Key>
    void writeRecords(const Model& model, const std::vector<Key>& ids, const auto& writeRecord) {
        write(static_cast<std::uint32_t>(ids.size()));
        for (const Key id : ids) {
            transfer(id, model.has(id));
            if (model.has(id))
                writeRecord(id);
        }
    }

private:
    void write(bool flag) { m_stream << flag; }
    void write(std::uint32_t number) { m_stream << number; }
    void write(std::int64_t number) { m_stream << static_cast<qint64>(number); }
    void write(const std::string& text) { m_stream.writeBytes(text.data(), std::ssize(text)); }
    void write(const Port& port) { transferPort(*this, port); }

    template <class Tag>
    void write(Id<Tag> id) {
        write(id.index);
    }

    template <class T>
    void write(const std::vector<T>& items) {
        write(static_cast<std::uint32_t>(items.size()));
        for (const T& item : items)
            write(item);
    }

    template <class Proto>
    void write(const Shared<Proto>& proto) {
        write(proto != nullptr);
        if (proto)
            write(proto->SerializeAsString());
    }

    QDataStream m_stream;
};

class Reader {
public:
    explicit Reader(const QByteArray& bytes) : m_stream(bytes) {
        m_stream.setVersion(streamVersion);
        m_stream >> m_markerKey;
        require(m_markerKey.size() == std::ssize(blobMarkerKey()));
    }

    void transfer(auto&... fields) { (read(fields), ...); }

    template <class T>
    void transferList(IdList<T>& list, const IdList<T>& before) {
        std::vector<std::uint32_t> removed;
        std::vector<T> appended;
        transfer(removed, appended);
        list = before;
        for (const std::uint32_t position : removed | std::views::reverse) {
            require(position < list.size());
            list.eraseAt(position);
        }
        for (T& item : appended)
            list.push_back(std::move(item));
    }

    template <class Key, class Record>
    void readRecords(std::vector<std::pair<Key, Shared<Record>>>& records, const auto& readRecord) {
        for (auto count = next<std::uint32_t>(); count > 0; --count) {
            const auto id = next<Key>();
            Shared<Record> shared;
            if (next<bool>()) {
                Record record;
                readRecord(id, record);
                shared = share(std::move(record));
            }
            records.emplace_back(id, std::move(shared));
        }
    }

    template <class T>
    T next() {
        T value{};
        read(value);
        require(true);
        return value;
    }

private:
    void require(bool isSound) const {
        if (!isSound || m_stream.status() != QDataStream::Ok)
            fail("The journal holds an edit that this version of Graft cannot read.");
    }

    void read(bool& flag) { m_stream >> flag; }
    void read(std::uint32_t& number) { m_stream >> number; }
    void read(QByteArray& bytes) { m_stream >> bytes; }
    void read(qint64& number) { m_stream >> number; }
    void read(std::int64_t& number) { number = next<qint64>(); }
    void read(std::string& text) { text = next<QByteArray>().toStdString(); }
    void read(Port& port) { transferPort(*this, port); }

    template <class Tag>
    void read(Id<Tag>& id) {
        read(id.index);
    }

    template <class T>
    void read(std::vector<T>& items) {
        for (auto count = next<std::uint32_t>(); count > 0; --count)
            items.push_back(next<T>());
    }

    template <class Proto>
    void read(Shared<Proto>& shared) {
        if (!next<bool>())
            return;
        // Each process marks its blobs with a random key of its own. The keys are equally long.
        const QByteArray bytes = next<QByteArray>().replace(m_markerKey, blobMarkerKey());
        Proto proto;
        require(proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
        shared = share(std::move(proto));
    }

    QDataStream m_stream;
    QByteArray m_markerKey;
};

} // namespace

QByteArray encodeChanges(const Model& before, const Model& after, const ChangeSet& changes) {
    QByteArray bytes;
    Writer writer(bytes);
    writer.writeRecords(after, changes.nodes, [&](NodeId id) { transferNode(writer, after.node(id)); });
    writer.writeRecords(after, changes.values, [&](ValueId id) { transferValue(writer, after.value(id)); });
    writer.writeRecords(after, changes.graphs,
                        [&](GraphId id) { transferGraph(writer, after.graph(id), graphOrEmpty(before, id)); });
    writer.transfer(changes.root);
    if (changes.root)
        transferRoot(writer, after.root(), before.root());
    return bytes;
}

QByteArray encodeModel(const Model& model) {
    ChangeSet everything{.values = model.values(), .graphs = model.graphs(), .root = true};
    for (const GraphId graph : everything.graphs)
        everything.nodes.append_range(model.nodes(graph));
    return encodeChanges(Model(), model, everything);
}

Records decodeChanges(const Model& before, const QByteArray& bytes) {
    Records records;
    Reader reader(bytes);
    reader.readRecords(records.nodes, [&](NodeId, Node& node) { transferNode(reader, node); });
    reader.readRecords(records.values, [&](ValueId, Value& value) { transferValue(reader, value); });
    reader.readRecords(records.graphs,
                       [&](GraphId id, Graph& graph) { transferGraph(reader, graph, graphOrEmpty(before, id)); });
    if (reader.next<bool>()) {
        Root root;
        transferRoot(reader, root, before.root());
        records.root = share(std::move(root));
    }
    return records;
}

} // namespace graft::journal
