#include "core/surgery/constants.h"

#include "core/base/error.h"
#include "core/io/file_copies.h"
#include "core/io/wire.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/surgery/rewiring.h"

#include <onnx/defs/attr_proto_util.h>

namespace graft {

onnx::TensorProto storeTensor(Transaction& transaction, const Tensor& tensor, const onnx::TensorProto* like) {
    constexpr std::size_t largestInMemory = 1 << 16;
    const Blob* old = like ? transaction.model().blobOf(*like) : nullptr;
    const std::optional<std::string> location = old ? old->location : std::nullopt;
    const std::string_view bytes = tensor.bytes.view();
    if (bytes.size() < (location ? wire::smallPayload : largestInMemory))
        return toProto(tensor);
    onnx::TensorProto proto;
    proto.set_data_type(tensor.type);
    proto.mutable_dims()->Add(tensor.dims.begin(), tensor.dims.end());
    setBlobMarker(proto,
                  transaction.addBlob({.file = namelessFile(bytes), .length = bytes.size(), .location = location}));
    return proto;
}

ValueId addConstant(Transaction& transaction, GraphId graph, const std::string& stem, const Tensor& tensor,
                    const onnx::TensorProto* like) {
    const ValueId id = transaction.add({.graph = graph, .name = unusedValueName(transaction.model(), stem)});
    setConstantData(transaction, id, storeTensor(transaction, tensor, like));
    return id;
}

void setConstantData(Transaction& transaction, ValueId id, onnx::TensorProto data) {
    const Model& model = transaction.model();
    Value value = model.value(id);
    const GraphId graph = value.graph;
    const bool needsInput = model.root().proto->ir_version() < 4;
    // A function has no initializers, and before IR 4 each must be an input, which a body cannot gain.
    const bool needsNode = !value.isWeight() && (model.graph(graph).function || (needsInput && graph != model.main()));
    if (model.producer(id) || needsNode) {
        if (!model.producer(id)) {
            onnx::NodeProto proto;
            proto.set_op_type("Constant");
            transaction.insert({.graph = graph, .proto = share(std::move(proto)), .outputs = {id}},
                               model.nodes(graph).empty() ? NodeId{} : model.nodes(graph).front());
        }
        changeNode(transaction, model.producer(id), [&data](onnx::NodeProto& node) {
            node.clear_attribute();
            putAttribute(node, onnx::MakeAttribute("value", std::move(data)));
        });
        return;
    }
    if (!value.isWeight()) {
        Graph record = model.graph(graph);
        record.initializers.push_back(id);
        if (needsInput && !model.isInput(id))
            record.inputs.push_back({id, share(onnx::ValueInfoProto()), true});
        transaction.put(graph, std::move(record));
    }
    if (value.initializer && value.initializer->has_doc_string())
        data.set_doc_string(value.initializer->doc_string());
    if (value.initializer)
        *data.mutable_metadata_props() = value.initializer->metadata_props();
    data.set_name(value.name);
    value.initializer = share(std::move(data));
    value.sparseInitializer = nullptr;
    value.edited = true;
    transaction.put(id, std::move(value));
}

void feedConstant(Transaction& transaction, Use input, const Tensor& tensor, const std::string& stem) {
    const Model& model = transaction.model();
    const Node node = model.node(input.node);
    const ValueId old = node.input(input.slot);
    const onnx::TensorProto* like = old ? storedTensor(model, old) : nullptr;
    if (old && isFixed(model, old) && model.uses(old).size() == 1 && model.returnedBy(old).empty()) {
        setConstantData(transaction, old, storeTensor(transaction, tensor, like));
        return;
    }
    transaction.setInput(input.node, input.slot, addConstant(transaction, node.graph, stem, tensor, like));
    if (old)
        dropUnusedConstants(transaction, {&old, 1});
}

bool isFixed(const Model& model, ValueId id) {
    if (const NodeId producer = model.producer(id))
        return model.node(producer).is("Constant") && (storedTensor(model, id) || constantTensor(model, id));
    return model.value(id).initializer && (!model.isInput(id) || model.root().proto->ir_version() < 4);
}

Tensor loadConstant(const Model& model, ValueId id) {
    const std::optional<onnx::TensorProto> proto = constantTensor(model, id);
    if (!proto)
        fail("\"{}\" is {}.", model.value(id).name,
             isConstant(model, id) ? "sparse, or is set by the function's caller"
                                   : "neither a weight nor the output of a Constant node");
    return loadTensor(model, *proto);
}

std::optional<Tensor> smallConstant(const Model& model, ValueId id, std::size_t most) {
    if (!id || !isFixed(model, id))
        return std::nullopt;
    if (const onnx::TensorProto* stored = storedTensor(model, id);
        stored && (elementCount(dimsOf(*stored)) > most || !dataProblem(model, *stored).empty()))
        return std::nullopt;
    Tensor tensor = loadConstant(model, id);
    return tensor.count() <= most ? std::optional(std::move(tensor)) : std::nullopt;
}

std::optional<Dims> constantInts(const Model& model, ValueId id) {
    const std::optional<Tensor> tensor = smallConstant(model, id, 1 << 16);
    if (!tensor || elementType(tensor->type).kind != ElementType::Kind::Signed)
        return std::nullopt;
    Dims numbers(tensor->count());
    for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] = signExtended(tensor->bitsAt(i), elementType(tensor->type).bits);
    return numbers;
}

} // namespace graft
