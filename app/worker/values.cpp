#include "app/worker/values.h"

#include "core/base/error.h"

namespace graft {
namespace {

// The runtime has no FLOAT8E8M0. After it, the runtime reports types by its own numbers but takes them by ONNX's.
constexpr int lastSharedType = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1;

ONNXTensorElementDataType toRuntimeType(int type) {
    if (type == lastSharedType + 1)
        fail("ONNX Runtime has no type {}.", elementType(type).name);
    return static_cast<ONNXTensorElementDataType>(type);
}

Ort::Value tensorValue(const Tensor& tensor) {
    if (tensor.type == dtype::string) {
        Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), tensor.dims.data(),
                                                    tensor.dims.size(), ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
        for (std::size_t i = 0; i < tensor.strings.size(); ++i)
            tensor.strings[i].copy(value.GetResizedStringTensorElementBuffer(i, tensor.strings[i].size()),
                                   tensor.strings[i].size());
        return value;
    }
    static const Ort::MemoryInfo cpu = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    // The runtime only reads its inputs.
    return Ort::Value::CreateTensor(cpu, const_cast<char*>(tensor.bytes.view().data()), tensor.bytes.view().size(),
                                    tensor.dims.data(), tensor.dims.size(), toRuntimeType(tensor.type));
}

} // namespace

int fromRuntimeType(int type) {
    return type > lastSharedType ? type + 1 : type;
}

Ort::Value toValue(const Datum& datum) {
    if (datum.kind == Datum::Kind::Tensor)
        return tensorValue(datum.tensor);
    std::vector<Ort::Value> items;
    items.reserve(datum.items.size());
    for (const Datum& item : datum.items)
        items.push_back(toValue(item));
    return datum.kind == Datum::Kind::Map ? Ort::Value::CreateMap(items.at(0), items.at(1))
                                          : Ort::Value::CreateSequence(items);
}

Datum toDatum(Ort::Value value) {
    if (!value || !value.HasValue())
        return {.kind = Datum::Kind::EmptyOptional};
    if (!value.IsTensor()) {
        ONNXType type = ONNX_TYPE_UNKNOWN;
        Ort::ThrowOnError(Ort::GetApi().GetValueType(value, &type));
        Datum datum{.kind = type == ONNX_TYPE_MAP ? Datum::Kind::Map : Datum::Kind::Sequence};
        for (int i = 0; std::cmp_less(i, value.GetCount()); ++i)
            datum.items.push_back(toDatum(value.GetValue(i, Ort::AllocatorWithDefaultOptions())));
        return datum;
    }
    const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
    Tensor tensor{fromRuntimeType(info.GetElementType()), info.GetShape()};
    if (tensor.type == dtype::string) {
        for (std::size_t i = 0; i < tensor.count(); ++i)
            tensor.strings.push_back(value.GetStringTensorElement(i));
    } else if (tensor.count() > 0) {
        const std::string_view view(static_cast<const char*>(value.GetTensorRawData()),
                                    byteCount(tensor.type, tensor.dims).value_or(0));
        tensor.bytes = Bytes(std::make_shared<Ort::Value>(std::move(value)), view);
    }
    return {.tensor = std::move(tensor)};
}

} // namespace graft
