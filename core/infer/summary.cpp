#include "core/infer/summary.h"

#include "core/model/tensor_proto.h"
#include "core/ops/catalogue.h"

#include <onnx/onnx_pb.h>

#include <map>
#include <set>

namespace graft {

Summary summarise(const Model& model) {
    Summary summary{.nodes = model.nodeCount()};
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> ops;
    for (const GraphId graph : model.graphs()) {
        summary.bodies += model.graph(graph).owner ? 1 : 0;
        for (const NodeId id : model.nodes(graph))
            ++ops[{model.node(id).domain(), model.node(id).opType()}];
    }
    for (const auto& [op, count] : ops)
        summary.ops.emplace_back(qualifiedName(op.first, op.second), count);
    std::ranges::stable_sort(summary.ops, std::greater(), [](const auto& entry) { return entry.second; });

    std::set<std::string> dataFiles;
    for (const ValueId id : model.values()) {
        const Shared<onnx::SparseTensorProto>& sparse = model.value(id).sparseInitializer;
        const onnx::TensorProto* tensor = sparse ? &sparse->values() : storedTensor(model, id);
        if (!tensor)
            continue;
        const Dims dims = dimsOf(*tensor);
        summary.parameters += elementCount(dims).value_or(0);
        summary.weightBytes += byteCount(tensor->data_type(), dims).value_or(0);
        if (const Blob* blob = model.blobOf(*tensor); blob && blob->location)
            dataFiles.insert(*blob->location);
    }
    summary.dataFiles.assign(dataFiles.begin(), dataFiles.end());
    return summary;
}

} // namespace graft
