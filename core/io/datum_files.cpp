#include "core/io/datum_files.h"

#include "core/base/text.h"
#include "core/io/csv_tensor.h"
#include "core/io/npy.h"
#include "core/io/npz_reader.h"
#include "core/io/pending_file.h"
#include "core/model/tensor_proto.h"

#include "core/tensor/slice.h"
#include <onnx/onnx-data.pb.h>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using Kind = Datum::Kind;

Datum toDatum(const onnx::TensorProto& proto);
Datum toDatum(const onnx::SequenceProto& proto);
Datum toDatum(const onnx::MapProto& proto);
Datum toDatum(const onnx::OptionalProto& proto);

Datum toDatum(const onnx::TensorProto& proto) {
    return {.tensor = toTensor(proto)};
}

Datum toDatum(const onnx::SequenceProto& proto) {
    Datum sequence{.kind = Kind::Sequence};
    for (const onnx::TensorProto& item : proto.tensor_values())
        sequence.items.push_back(toDatum(item));
    for (const onnx::SequenceProto& item : proto.sequence_values())
        sequence.items.push_back(toDatum(item));
    for (const onnx::MapProto& item : proto.map_values())
        sequence.items.push_back(toDatum(item));
    return sequence;
}

Datum toDatum(const onnx::MapProto& proto) {
    TensorBuilder keys(proto.key_type() == dtype::string ? dtype::string : dtype::int64);
    for (const std::int64_t key : proto.keys())
        keys.addText(std::to_string(key));
    for (const std::string& key : proto.string_keys())
        keys.addText(key);
    const auto& entries = proto.values().tensor_values();
    if (entries.empty() || entries.size() != proto.keys_size() + proto.string_keys_size())
        fail("The map needs one value for each key, and at least one.");
    TensorBuilder values(entries[0].data_type());
    for (const onnx::TensorProto& entry : entries) {
        const Tensor tensor = toTensor(entry);
        if (tensor.count() != 1)
            fail("The values of a map must be scalars.");
        values.addText(tensor.textAt(0));
    }
    return {Kind::Map, {}, {{.tensor = keys.finish({entries.size()})}, {.tensor = values.finish({entries.size()})}}};
}

Datum toDatum(const onnx::OptionalProto& proto) {
    if (proto.has_tensor_value())
        return toDatum(proto.tensor_value());
    if (proto.has_sequence_value())
        return toDatum(proto.sequence_value());
    return proto.has_map_value() ? toDatum(proto.map_value()) : Datum{.kind = Kind::EmptyOptional};
}

template <class Proto>
NamedDatum parseAs(const std::string& bytes, const std::filesystem::path& path) {
    Proto proto;
    if (bytes.empty() || !proto.ParseFromString(bytes))
        fail("{} is neither a NumPy .npy file nor an ONNX {}.", path.string(), proto.GetDescriptor()->name());
    try {
        return {proto.name(), toDatum(proto)};
    } catch (const Error& error) {
        fail("Cannot read {}. {}", path.string(), error.what());
    }
}

onnx::MapProto toMapProto(const Datum& map) {
    const Tensor& keys = map.items[0].tensor;
    const Tensor& values = map.items[1].tensor;
    onnx::MapProto proto;
    proto.set_key_type(keys.type);
    proto.mutable_values()->set_elem_type(onnx::SequenceProto::TENSOR);
    for (std::size_t i = 0; i < keys.count(); ++i) {
        if (keys.type == dtype::string)
            proto.add_string_keys(keys.strings[i]);
        else
            proto.add_keys(static_cast<std::int64_t>(keys.bitsAt(i)));
        TensorBuilder scalar(values.type);
        scalar.addText(values.textAt(i));
        *proto.mutable_values()->add_tensor_values() = toProto(scalar.finish({}));
    }
    return proto;
}

onnx::SequenceProto toSequenceProto(const Datum& sequence) {
    onnx::SequenceProto proto;
    proto.set_elem_type(onnx::SequenceProto::TENSOR);
    for (const Datum& item : sequence.items) {
        if (item.kind == Kind::Map) {
            proto.set_elem_type(onnx::SequenceProto::MAP);
            *proto.add_map_values() = toMapProto(item);
        } else if (item.kind == Kind::Sequence) {
            proto.set_elem_type(onnx::SequenceProto::SEQUENCE);
            *proto.add_sequence_values() = toSequenceProto(item);
        } else {
            *proto.add_tensor_values() = toProto(item.tensor);
        }
    }
    return proto;
}

onnx::OptionalProto toOptionalProto(const Datum& content) {
    onnx::OptionalProto proto;
    proto.set_elem_type(onnx::OptionalProto::UNDEFINED);
    if (content.kind == Kind::Tensor) {
        proto.set_elem_type(onnx::OptionalProto::TENSOR);
        *proto.mutable_tensor_value() = toProto(content.tensor);
    } else if (content.kind == Kind::Sequence) {
        proto.set_elem_type(onnx::OptionalProto::SEQUENCE);
        *proto.mutable_sequence_value() = toSequenceProto(content);
    } else if (content.kind == Kind::Map) {
        proto.set_elem_type(onnx::OptionalProto::MAP);
        *proto.mutable_map_value() = toMapProto(content);
    }
    return proto;
}

template <class Proto>
std::string serializeNamed(Proto proto, const std::string& name) {
    proto.set_name(name);
    if (proto.ByteSizeLong() > INT32_MAX)
        fail("\"{}\" is larger than the 2 GB that a .pb file can hold. Write a .npz file instead.", name);
    return proto.SerializeAsString();
}

} // namespace

bool hasExtension(const std::filesystem::path& path, std::string_view extension) {
    return lowerCase(path.extension().string()) == extension;
}

bool isTableFile(const std::filesystem::path& path) {
    return hasExtension(path, ".csv") || hasExtension(path, ".tsv");
}

NamedDatum readDatumFile(const std::filesystem::path& path, const onnx::TypeProto* expected, const std::string& name) {
    std::string bytes = readFile(path);
    if (bytes.starts_with("PK\x03\x04") || hasExtension(path, ".npz"))
        return {.datum = {.tensor = NpzReader(std::move(bytes), path.string()).readOne(name)}};
    if (bytes.starts_with("\x93NUMPY") || hasExtension(path, ".npy"))
        return {.datum = {.tensor = parseNpy(bytes, path.string())}};
    if (isTableFile(path))
        return {.datum = {.tensor = parseCsvTensor(bytes, path.string())}};
    switch (expected ? expected->value_case() : onnx::TypeProto::kTensorType) {
    case onnx::TypeProto::kSequenceType:
        return parseAs<onnx::SequenceProto>(bytes, path);
    case onnx::TypeProto::kMapType:
        return parseAs<onnx::MapProto>(bytes, path);
    case onnx::TypeProto::kOptionalType:
        return parseAs<onnx::OptionalProto>(bytes, path);
    default:
        return parseAs<onnx::TensorProto>(bytes, path);
    }
}

std::string serializeDatum(const NamedDatum& value, const onnx::TypeProto* type) {
    if (value.datum.kind == Kind::EmptyOptional || (type && type->has_optional_type()))
        return serializeNamed(toOptionalProto(value.datum), value.name);
    switch (value.datum.kind) {
    case Kind::Sequence:
        return serializeNamed(toSequenceProto(value.datum), value.name);
    case Kind::Map:
        return serializeNamed(toMapProto(value.datum), value.name);
    default:
        return serializeNamed(toProto(value.datum.tensor), value.name);
    }
}

void writeTensorFile(const std::filesystem::path& path, const Tensor& tensor, const std::string& name,
                     const Progress& progress) {
    if (hasExtension(path, ".csv")) {
        PendingFile file(path);
        writeCsv(tensor, ',', [&](std::string_view piece) {
            progress.check();
            file.write(piece);
        });
        return file.commit();
    }
    if (!hasExtension(path, ".npy") && !hasExtension(path, ".pb"))
        fail("Cannot write {}: a tensor goes into a .npy, a .pb or a .csv file.", path.string());
    writeFile(path,
              hasExtension(path, ".npy") ? toNpy(tensor, name) : serializeDatum({name, {.tensor = tensor}}, nullptr));
}

} // namespace graft
