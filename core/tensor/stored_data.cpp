#include "core/tensor/stored_data.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/tensor_proto.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

Tensor densified(const Model& model, const onnx::SparseTensorProto& sparse, Tensor dense, const std::string& name) {
    const Tensor values = loadTensor(model, sparse.values());
    const Tensor indexes = loadTensor(model, sparse.indices());
    // Either one index into the flat tensor for each value, or one for each axis.
    const Dims strides = indexes.dims.size() == 2 ? stridesOf(dense.dims) : Dims{1};
    const std::size_t count = dense.count();
    if (indexes.type != dtype::int64 || indexes.count() != values.count() * strides.size())
        fail("The indices of the sparse tensor \"{}\" do not fit its values.", name);
    const auto bits = static_cast<std::size_t>(elementType(dense.type).bits);
    std::string bytes(byteCount(dense.type, dense.dims).value_or(0), '\0');
    dense.strings.resize(dense.type == dtype::string ? count : 0);
    for (std::size_t k = 0; k < values.count(); ++k) {
        std::size_t at = 0;
        for (std::size_t axis = 0; axis < strides.size(); ++axis)
            at += indexes.bitsAt(k * strides.size() + axis) * static_cast<std::size_t>(strides[axis]);
        if (at >= count)
            fail("The sparse tensor \"{}\" has an index outside its shape {}.", name, dimsText(dense.dims));
        if (dense.type == dtype::string)
            dense.strings[at] = values.strings[k];
        else if (bits >= 8)
            values.bytes.view().copy(&bytes[at * bits / 8], bits / 8, k * bits / 8);
        else
            bytes[at * bits / 8] |= static_cast<char>(values.bitsAt(k) << (at * bits % 8));
    }
    dense.bytes = Bytes(std::move(bytes));
    return dense;
}

onnx::TensorProto listedPart(const Model& model, ValueId id) {
    const onnx::SparseTensorProto* sparse = sparseTensor(model, id);
    return sparse ? sparse->values() : constantTensor(model, id).value_or(onnx::TensorProto());
}

} // namespace

bool hasStoredData(const Model& model, ValueId id) {
    return isConstant(model, id) && (storedTensor(model, id) || sparseTensor(model, id) || constantTensor(model, id));
}

bool holdsStoredData(const Model& model, NodeId id) {
    const Node& node = model.node(id);
    return node.is("Constant") && !node.outputs.empty() && node.outputs.front() &&
           hasStoredData(model, node.outputs.front());
}

Tensor storedShape(const Model& model, ValueId id) {
    const onnx::TensorProto proto = listedPart(model, id);
    const onnx::SparseTensorProto* sparse = sparseTensor(model, id);
    return {proto.data_type(), sparse ? Dims(sparse->dims().begin(), sparse->dims().end()) : dimsOf(proto)};
}

Tensor loadStoredData(const Model& model, ValueId id) {
    constexpr std::uint64_t largest = std::uint64_t{1} << 31;
    Tensor shape = storedShape(model, id);
    const std::uint64_t size = shape.type == dtype::string ? shape.count() * sizeof(std::string)
                                                           : byteCount(shape.type, shape.dims).value_or(0);
    if (size > largest)
        fail("\"{}\" takes {}, and Graft reads a weight of at most {}.", model.value(id).name, byteSize(size),
             byteSize(largest));
    if (const onnx::SparseTensorProto* sparse = sparseTensor(model, id))
        return densified(model, *sparse, std::move(shape), model.value(id).name);
    return loadTensor(model, listedPart(model, id));
}

Tensor loadStoredStart(const Model& model, ValueId id, std::size_t most) {
    const onnx::TensorProto proto = listedPart(model, id);
    const Dims dims{static_cast<std::int64_t>(std::min<std::uint64_t>(most, elementCount(dimsOf(proto)).value_or(0)))};
    const Blob* blob = model.blobOf(proto);
    if (!blob || !blob->isRaw() || !dataProblem(model, proto).empty())
        return stridedTensor(loadTensor(model, proto), 0, dims, {1});
    Blob start = *blob;
    start.length = byteCount(proto.data_type(), dims).value_or(0);
    return {proto.data_type(), dims, Bytes(start.read())};
}

} // namespace graft
