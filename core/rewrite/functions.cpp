#include "core/rewrite/functions.h"

#include "core/model/export.h"
#include "core/model/proto_walk.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/rewrite/opset/versions.h"
#include "core/surgery/rewiring.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace graft {
namespace {

/// Without what exporters write differently each time.
std::string contentOf(const Model& model, GraphId id) {
    onnx::FunctionProto function = toFunctionProto(model, id, [](NodeId, onnx::NodeProto& node) {
        node.clear_domain();
        node.clear_metadata_props();
        node.clear_doc_string();
    });
    function.clear_value_info();
    function.clear_opset_import();
    return function.SerializeAsString();
}

} // namespace

GraphId findFunction(const Model& model, const onnx::FunctionProto& like) {
    return model.function(like.domain(), like.name(), like.overload());
}

namespace {

/// Functions came with IR 8, their attributes' defaults with 9, and overloads with 10.
int irVersionNeededBy(const onnx::FunctionProto& function) {
    if (!function.overload().empty())
        return 10;
    return function.attribute_proto().empty() ? 8 : 9;
}

} // namespace

GraphId putFunction(Rewrite& work, onnx::FunctionProto function) {
    const Model& model = work.model;
    raiseIrVersion(work, irVersionNeededBy(function));
    importDomain(work.transaction, model.main(), std::string(canonicalDomain(function.domain())), 1);
    for (const onnx::OperatorSetIdProto& opset : function.opset_import())
        importDomain(work.transaction, model.main(), std::string(canonicalDomain(opset.domain())),
                     static_cast<int>(opset.version()));
    onnx::GraphProto content;
    for (const std::string& name : std::exchange(*function.mutable_input(), {}))
        content.add_input()->set_name(name);
    for (const std::string& name : std::exchange(*function.mutable_output(), {}))
        content.add_output()->set_name(name);
    content.mutable_node()->Swap(function.mutable_node());
    function.clear_value_info();

    Root root = model.root();
    GraphId id = findFunction(model, function);
    if (!id) {
        id = work.transaction.newGraphId();
        root.functions.push_back(id);
    }
    Graph graph = model.has(id) ? model.graph(id) : Graph();
    graph.function = share(std::move(function));
    work.transaction.put(id, std::move(graph));
    work.transaction.put(std::move(root));
    work.transaction.CopyFrom(id, std::move(content));
    return id;
}

std::size_t dropUnusedFunctions(Transaction& transaction, std::vector<GraphId> candidates) {
    const Model& model = transaction.model();
    if (candidates.empty())
        return 0;
    std::unordered_set<GraphId> unused(candidates.begin(), candidates.end());
    std::vector<NodeId> roots(std::from_range, model.nodes(model.main()));
    for (const GraphId id : model.root().functions)
        if (!unused.contains(id))
            roots.append_range(model.nodes(id));
    for (const GraphId id : functionsCalledBy(model, roots))
        unused.erase(id);
    std::erase_if(candidates, [&unused](GraphId id) { return !unused.contains(id); });
    if (candidates.empty())
        return 0;
    Root root = model.root();
    std::set<std::string, std::less<>> domains;
    for (const GraphId id : candidates) {
        domains.insert(model.graph(id).function->domain());
        root.functions.erase(id);
        transaction.eraseGraph(id);
    }
    for (const GraphId graph : model.graphs()) {
        if (model.graph(graph).function)
            domains.erase(model.graph(graph).function->domain());
        for (const NodeId id : model.nodes(graph))
            domains.erase(model.node(id).proto->domain());
    }
    onnx::ModelProto header = *root.proto;
    header.clear_opset_import();
    for (const onnx::OperatorSetIdProto& opset : root.proto->opset_import())
        if (!domains.contains(opset.domain()) || newestKnownOpset(opset.domain()) != 0)
            *header.add_opset_import() = opset;
    root.proto = share(std::move(header));
    transaction.put(std::move(root));
    return candidates.size();
}

onnx::GraphProto adoptModel(Rewrite& work, GraphId into, const Model& other) {
    const Model& model = work.model;
    const auto differs = [&](GraphId id) {
        const GraphId own = findFunction(model, *other.graph(id).function);
        return own && contentOf(model, own) != contentOf(other, id);
    };
    std::map<GraphId, std::string> renamed;
    for (const GraphId id : other.root().functions) {
        onnx::FunctionProto header = *other.graph(id).function;
        if (!findFunction(model, header) ||
            (!differs(id) && std::ranges::none_of(functionsCalledBy(other, other.nodes(id)), differs)))
            continue;
        for (int number = 1; findFunction(model, header) || findFunction(other, header); ++number)
            header.set_name(formatted("{}_{}", other.graph(id).function->name(), number));
        work.note("The function {} differs from the model's of that name, and is now {}.",
                  other.graph(id).function->name(), renamed[id] = header.name());
    }
    const NodeHook follow = [&](NodeId id, onnx::NodeProto& node) {
        if (const auto found = renamed.find(calledFunction(other, other.node(id))); found != renamed.end())
            node.set_op_type(found->second);
        if (const Node& source = other.node(id); outermostGraph(other, source.graph) == other.main())
            importDomain(work.transaction, into, std::string(source.domain()),
                         std::max(opsetOf(other, source.graph, source.domain()), 1));
    };
    onnx::ModelProto proto;
    *proto.mutable_graph() = toGraphProto(other, other.main(), follow);
    for (const GraphId id : other.root().functions) {
        if (!renamed.contains(id) && findFunction(model, *other.graph(id).function))
            continue;
        onnx::FunctionProto& function = *proto.add_functions() = toFunctionProto(other, id, follow);
        if (renamed.contains(id))
            function.set_name(renamed[id]);
    }
    forEachTensor(proto, [&](onnx::TensorProto& tensor, TensorRole) {
        if (const Blob* blob = other.blobOf(tensor)) {
            blob->requireReadable();
            setBlobMarker(tensor, work.transaction.addBlob(*blob));
        }
    });
    for (onnx::FunctionProto& function : *proto.mutable_functions())
        putFunction(work, std::move(function));
    return std::move(*proto.mutable_graph());
}

} // namespace graft
