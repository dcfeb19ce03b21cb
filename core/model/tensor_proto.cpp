#include "core/model/tensor_proto.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/limits.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

template <class T>
std::string asBytes(const google::protobuf::RepeatedField<T>& field) {
    return {reinterpret_cast<const char*>(field.data()), field.size() * sizeof(T)};
}

/// Narrow types lie one to an entry, or for those under 8 bits, one packed byte to an entry.
template <class T>
std::string narrowed(const google::protobuf::RepeatedField<T>& field, std::size_t width) {
    std::string bytes;
    for (const T& entry : field)
        bytes.append(reinterpret_cast<const char*>(&entry), std::min(width, sizeof(T)));
    return bytes;
}

std::size_t entryWidth(const onnx::TensorProto& proto) {
    return static_cast<std::size_t>(std::max(1, elementType(proto.data_type()).bits / 8));
}

std::string rawBytes(const onnx::TensorProto& proto) {
    if (proto.has_raw_data())
        return proto.raw_data();
    return asBytes(proto.float_data()) + asBytes(proto.double_data()) + asBytes(proto.int64_data()) +
           narrowed(proto.int32_data(), entryWidth(proto)) + narrowed(proto.uint64_data(), entryWidth(proto));
}

std::uint64_t inlineSize(const onnx::TensorProto& proto) {
    if (proto.has_raw_data())
        return proto.raw_data().size();
    return proto.float_data().size() * sizeof(float) + proto.double_data().size() * sizeof(double) +
           proto.int64_data().size() * sizeof(std::int64_t) +
           proto.int32_data().size() * std::min(entryWidth(proto), sizeof(std::int32_t)) +
           proto.uint64_data().size() * std::min(entryWidth(proto), sizeof(std::uint64_t));
}

/// `size` is none where it cannot be told without reading the data.
std::string sizeProblem(const onnx::TensorProto& proto, std::optional<std::uint64_t> size) {
    const ElementType& type = elementType(proto.data_type());
    if (proto.dims_size() > limits::rank)
        return formatted("Its rank is {}, and Graft's limit is {}.", proto.dims_size(), limits::rank);
    const Dims dims = dimsOf(proto);
    const auto count = elementCount(dims);
    const auto needed = byteCount(type.number, dims);
    if (!count || !needed)
        return formatted("Its shape {} is impossible.", dimsText(dims));
    if (type.kind == ElementType::Kind::Unknown)
        return formatted("Its element type, number {}, is unknown.", proto.data_type());
    if (type.number == dtype::string && std::cmp_not_equal(proto.string_data_size(), *count))
        return formatted("Its shape {} needs {}, but it has {}.", dimsText(dims), counted(*count, "string"),
                         proto.string_data_size());
    if (type.number != dtype::string && size && *size != *needed)
        return formatted("As {} {} it needs {}, but it has {}.", type.name, dimsText(dims), counted(*needed, "byte"),
                         *size);
    return {};
}

Tensor checked(const onnx::TensorProto& proto, std::string bytes) {
    if (const std::string problem = sizeProblem(proto, bytes.size()); !problem.empty())
        fail("The tensor \"{}\" cannot be read. {}", proto.name(), problem);
    return {proto.data_type(),
            dimsOf(proto),
            Bytes(std::move(bytes)),
            {proto.string_data().begin(), proto.string_data().end()}};
}

} // namespace

Dims dimsOf(const onnx::TensorProto& proto) {
    return {proto.dims().begin(), proto.dims().end()};
}

Tensor toTensor(const onnx::TensorProto& proto) {
    return checked(proto, rawBytes(proto));
}

Tensor loadTensor(const Model& model, const onnx::TensorProto& proto) {
    if (const Blob* blob = model.blobOf(proto); blob && blob->isRaw())
        return checked(proto, blob->read());
    onnx::TensorProto loaded = proto;
    loadInto(model, loaded);
    return toTensor(loaded);
}

void loadInto(const Model& model, onnx::TensorProto& proto) {
    const Blob* blob = model.blobOf(proto);
    if (!blob)
        return;
    std::string bytes = blob->read();
    proto.clear_external_data();
    if (proto.data_location() == onnx::TensorProto::EXTERNAL)
        proto.clear_data_location();
    if (blob->isRaw()) {
        proto.set_raw_data(std::move(bytes));
        return;
    }
    std::array<std::uint8_t, 16> header{};
    using Stream = google::protobuf::io::CodedOutputStream;
    std::uint8_t* end = Stream::WriteTagToArray(static_cast<std::uint32_t>(blob->field) << 3 | 2, header.data());
    end = Stream::WriteVarint64ToArray(bytes.size(), end);
    bytes.insert(bytes.begin(), header.data(), end);
    if (!proto.MergeFromString(bytes))
        fail("The data of the tensor \"{}\" is damaged.", proto.name());
}

onnx::TensorProto toProto(const Tensor& tensor, const std::string& name) {
    onnx::TensorProto proto;
    if (!name.empty())
        proto.set_name(name);
    proto.set_data_type(tensor.type);
    proto.mutable_dims()->Add(tensor.dims.begin(), tensor.dims.end());
    if (tensor.type == dtype::string)
        proto.mutable_string_data()->Add(tensor.strings.begin(), tensor.strings.end());
    else
        proto.set_raw_data(tensor.bytes.view());
    return proto;
}

std::string dataProblem(const Model& model, const onnx::TensorProto& proto) {
    const Blob* blob = model.blobOf(proto);
    if (!blob)
        return sizeProblem(proto, inlineSize(proto));
    if (!blob->file)
        return blob->problem;
    return sizeProblem(proto, blob->isRaw() ? std::optional(blob->length) : std::nullopt);
}

const onnx::TensorProto* storedTensor(const Model& model, ValueId id) {
    const NodeId producer = model.producer(id);
    if (!producer || !model.node(producer).is("Constant"))
        return model.value(id).initializer.get();
    const onnx::AttributeProto* value = model.node(producer).attribute("value");
    return value && value->has_t() ? &value->t() : nullptr;
}

bool isConstant(const Model& model, ValueId id) {
    const NodeId producer = model.producer(id);
    return producer ? model.node(producer).is("Constant") : model.value(id).isWeight();
}

std::optional<onnx::TensorProto> constantFromAttribute(const onnx::AttributeProto& attribute) {
    onnx::TensorProto tensor;
    const auto fill = [&tensor](int type, auto* field, const auto& entries) {
        tensor.set_data_type(type);
        tensor.add_dims(entries.size());
        *field = entries;
    };
    switch (attribute.ref_attr_name().empty() ? attribute.type() : onnx::AttributeProto::UNDEFINED) {
    case onnx::AttributeProto::TENSOR:
        return attribute.t();
    case onnx::AttributeProto::INTS:
        fill(dtype::int64, tensor.mutable_int64_data(), attribute.ints());
        break;
    case onnx::AttributeProto::FLOATS:
        fill(dtype::float32, tensor.mutable_float_data(), attribute.floats());
        break;
    case onnx::AttributeProto::STRINGS:
        fill(dtype::string, tensor.mutable_string_data(), attribute.strings());
        break;
    case onnx::AttributeProto::INT:
        tensor.set_data_type(dtype::int64);
        tensor.add_int64_data(attribute.i());
        break;
    case onnx::AttributeProto::FLOAT:
        tensor.set_data_type(dtype::float32);
        tensor.add_float_data(attribute.f());
        break;
    case onnx::AttributeProto::STRING:
        tensor.set_data_type(dtype::string);
        tensor.add_string_data(attribute.s());
        break;
    default:
        return std::nullopt;
    }
    return tensor;
}

std::optional<onnx::TensorProto> constantTensor(const Model& model, ValueId id) {
    if (const onnx::TensorProto* stored = storedTensor(model, id))
        return *stored;
    const NodeId producer = model.producer(id);
    if (!producer || !model.node(producer).is("Constant") || model.node(producer).proto->attribute_size() != 1)
        return std::nullopt;
    return constantFromAttribute(model.node(producer).proto->attribute(0));
}

const onnx::SparseTensorProto* sparseTensor(const Model& model, ValueId id) {
    const NodeId producer = model.producer(id);
    if (!producer || !model.node(producer).is("Constant"))
        return model.value(id).sparseInitializer.get();
    const onnx::AttributeProto* value = model.node(producer).attribute("sparse_value");
    return value && value->has_sparse_tensor() ? &value->sparse_tensor() : nullptr;
}

onnx::TypeProto typeOf(const Datum& datum) {
    onnx::TypeProto type;
    if (datum.kind == Datum::Kind::Tensor) {
        type.mutable_tensor_type()->set_elem_type(datum.tensor.type);
    } else if (datum.kind == Datum::Kind::Map) {
        type.mutable_map_type()->set_key_type(datum.items[0].tensor.type);
        *type.mutable_map_type()->mutable_value_type() = typeOf(datum.items[1]);
    } else if (!datum.items.empty()) {
        *type.mutable_sequence_type()->mutable_elem_type() = typeOf(datum.items.front());
    }
    return type;
}

onnx::TypeProto typeWithShapeOf(const Datum& datum) {
    onnx::TypeProto type = typeOf(datum);
    if (datum.kind != Datum::Kind::Tensor)
        return type;
    onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const std::int64_t size : datum.tensor.dims)
        shape.add_dim()->set_dim_value(size);
    return type;
}

} // namespace graft
