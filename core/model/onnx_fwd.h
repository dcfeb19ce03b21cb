#pragma once

// The generated ONNX header takes seconds to parse, so our own headers name its classes only.
namespace onnx {
class AttributeProto;
class FunctionProto;
class GraphProto;
class ModelProto;
class NodeProto;
class OpSchema;
class SparseTensorProto;
class TensorProto;
class TensorShapeProto;
class TypeProto;
class ValueInfoProto;
} // namespace onnx
