#include "core/io/wire.h"

#include <onnx/onnx_pb.h>

namespace graft::wire {

Message childOf(Message parent, int field) {
    using enum Message;
    struct Link {
        Message parent;
        int field;
        Message child;
    };
    constexpr auto links = std::to_array<Link>({
        {Model, onnx::ModelProto::kGraphFieldNumber, Graph},
        {Model, onnx::ModelProto::kFunctionsFieldNumber, Function},
        {Model, onnx::ModelProto::kTrainingInfoFieldNumber, Training},
        {Training, onnx::TrainingInfoProto::kInitializationFieldNumber, Graph},
        {Training, onnx::TrainingInfoProto::kAlgorithmFieldNumber, Graph},
        {Function, onnx::FunctionProto::kNodeFieldNumber, Node},
        {Function, onnx::FunctionProto::kAttributeProtoFieldNumber, Attribute},
        {Graph, onnx::GraphProto::kNodeFieldNumber, Node},
        {Graph, onnx::GraphProto::kInitializerFieldNumber, Tensor},
        {Graph, onnx::GraphProto::kSparseInitializerFieldNumber, Sparse},
        {Node, onnx::NodeProto::kAttributeFieldNumber, Attribute},
        {Attribute, onnx::AttributeProto::kTFieldNumber, Tensor},
        {Attribute, onnx::AttributeProto::kTensorsFieldNumber, Tensor},
        {Attribute, onnx::AttributeProto::kGFieldNumber, Graph},
        {Attribute, onnx::AttributeProto::kGraphsFieldNumber, Graph},
        {Attribute, onnx::AttributeProto::kSparseTensorFieldNumber, Sparse},
        {Attribute, onnx::AttributeProto::kSparseTensorsFieldNumber, Sparse},
        {Sparse, onnx::SparseTensorProto::kValuesFieldNumber, Tensor},
        {Sparse, onnx::SparseTensorProto::kIndicesFieldNumber, Tensor},
    });
    for (const Link& link : links)
        if (link.parent == parent && link.field == field)
            return link.child;
    return Other;
}

void appendVarint(std::string& bytes, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        bytes += static_cast<char>(number | 0x80);
    bytes += static_cast<char>(number);
}

std::string header(int field, std::uint64_t length) {
    std::string bytes;
    appendVarint(bytes, static_cast<std::uint64_t>(field) << 3 | Delimited);
    appendVarint(bytes, length);
    return bytes;
}

} // namespace graft::wire
