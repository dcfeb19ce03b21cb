#include "core/io/model_text.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/model_formats.h"
#include "core/io/onnx_text.h"
#include "core/model/export.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"

#include <onnx/onnx_pb.h>

namespace graft {

std::string modelFileText(const Model& model, const std::filesystem::path& target) {
    constexpr std::uint64_t maxBytes = std::uint64_t{256} << 20;
    onnx::ModelProto proto = toProto(model);
    std::uint64_t bytes = 0;
    forEachTensor(proto, [&bytes](onnx::TensorProto& tensor, TensorRole) {
        bytes += byteCount(tensor.data_type(), dimsOf(tensor)).value_or(0);
    });
    if (bytes > maxBytes)
        fail("Cannot write {}: the weights have {}, and text takes at most {}.", target.string(), byteSize(bytes),
             byteSize(maxBytes));
    const ModelFormat format = formatByName(target);
    if (format == ModelFormat::OnnxText)
        return toText(model, proto);
    forEachTensor(proto, [&model](onnx::TensorProto& tensor, TensorRole) { loadInto(model, tensor); });
    return protobufText(std::move(proto), format);
}

} // namespace graft
