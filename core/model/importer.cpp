#include "core/model/importer.h"

#include "core/base/error.h"
#include "core/model/export.h"
#include "core/model/limits.h"
#include "core/model/proto_walk.h"
#include "core/model/topology.h"

#include <onnx/onnx_pb.h>

#include <map>

namespace graft {
namespace {

/// Moves a repeated field out of its message. Unlike clearing, this frees its memory.
template <class T>
google::protobuf::RepeatedPtrField<T> take(google::protobuf::RepeatedPtrField<T>* field) {
    google::protobuf::RepeatedPtrField<T> taken;
    taken.Swap(field);
    return taken;
}

} // namespace

Model modelFromProto(onnx::ModelProto proto, Model blobs, const Progress& progress) {
    Model model = std::move(blobs);
    Transaction transaction(model);
    Importer(transaction, Importer::Origin::File, progress).takeModel(std::move(proto));
    transaction.commit();
    return model;
}

Importer::Importer(Transaction& transaction, Origin origin, Progress progress)
    : m_transaction(transaction),
      m_model(transaction.model()),
      m_edited(origin == Origin::Edit),
      m_progress(std::move(progress)) {}

void Importer::takeModel(onnx::ModelProto source) {
    Root root{.main = m_transaction.newGraphId()};
    Scope scope{.graph = root.main};
    Graph graph{.proto = share(onnx::GraphProto())};
    fill(scope, graph, *source.mutable_graph());
    source.clear_graph();
    for (onnx::FunctionProto& function : take(source.mutable_functions()))
        root.functions.push_back(takeFunction(function));
    root.proto = share(std::move(source));
    m_transaction.put(std::move(root));
}

void Importer::merge(GraphId graph, onnx::GraphProto source) {
    Scope scope = scopeOf(graph);
    Graph record = m_model.graph(graph);
    if (record.function && (source.initializer_size() > 0 || source.sparse_initializer_size() > 0))
        fail("A function cannot hold initializers. Turn them into Constant nodes first.");
    fill(scope, record, source);
}

Importer::Scope Importer::scopeOf(GraphId graph) const {
    return {.graph = graph, .depth = nestingDepth(m_model, graph), .preexisting = true};
}

NodeId Importer::takeNode(GraphId graph, NodeId existing, onnx::NodeProto source) {
    Scope scope = scopeOf(graph);
    const Node old = existing ? m_model.node(existing) : Node();
    std::multimap<std::string_view, ValueId> oldOutputs;
    for (const ValueId id : old.outputs)
        if (id)
            oldOutputs.emplace(m_model.value(id).name, id);
    std::vector<ValueId> outputs;
    for (const std::string& name : source.output()) {
        const auto kept = oldOutputs.lower_bound(name);
        if (kept != oldOutputs.end() && kept->first == name)
            outputs.push_back(oldOutputs.extract(kept).mapped());
        else
            outputs.push_back(name.empty() ? ValueId{} : define(scope, name));
    }
    const NodeId id = existing ? existing : m_transaction.newNodeId();
    m_transaction.put(id, readNode(scope, id, source, std::move(outputs), existing ? &old : nullptr));
    return id;
}

void Importer::fill(Scope& scope, Graph& graph, onnx::GraphProto& source) {
    // Bodies look up their depth and outer graphs while they are read, so the record must exist by then.
    m_transaction.put(scope.graph, graph);
    scope.names.reserve(static_cast<std::size_t>(source.node_size()) + source.initializer_size());

    for (onnx::ValueInfoProto& info : take(source.mutable_input()))
        graph.inputs.push_back(declare(define(scope, info.name()), info));
    for (onnx::TensorProto& tensor : take(source.mutable_initializer())) {
        const ValueId id = defineWeight(scope, tensor.name());
        graph.initializers.push_back(id);
        Value value = m_model.value(id);
        value.initializer = share(std::move(tensor));
        m_transaction.put(id, std::move(value));
    }
    for (onnx::SparseTensorProto& tensor : take(source.mutable_sparse_initializer())) {
        const ValueId id = defineWeight(scope, tensor.values().name());
        graph.initializers.push_back(id);
        Value value = m_model.value(id);
        value.sparseInitializer = share(std::move(tensor));
        m_transaction.put(id, std::move(value));
    }

    // All outputs first, so that a node may use a name that a later one defines.
    auto nodes = take(source.mutable_node());
    std::vector<std::vector<ValueId>> outputs(static_cast<std::size_t>(nodes.size()));
    for (int i = 0; i < nodes.size(); ++i)
        for (const std::string& name : nodes[i].output())
            outputs[i].push_back(name.empty() ? ValueId{} : define(scope, name));
    for (int i = 0; i < nodes.size(); ++i) {
        if (scope.depth == 0 && i % 1024 == 0)
            m_progress.report(static_cast<double>(i) / nodes.size());
        const NodeId id = m_transaction.newNodeId();
        m_transaction.put(id, readNode(scope, id, nodes[i], std::move(outputs[i]), nullptr));
        // Of two values with one name, later nodes mean the later.
        for (const ValueId output : m_model.node(id).outputs)
            if (output && (scope.hasEqualNames || scope.preexisting))
                scope.names[m_model.value(output).name] = output;
    }

    for (onnx::ValueInfoProto& info : take(source.mutable_output()))
        graph.outputs.push_back(declare(resolve(scope, info.name()), info));

    for (onnx::ValueInfoProto& info : take(source.mutable_value_info()))
        graph.valueInfo.push_back(declare(resolve(scope, info.name()), info));

    if (graph.proto) {
        onnx::GraphProto rest = *graph.proto;
        rest.MergeFrom(source);
        graph.proto = share(std::move(rest));
    }
    graph.sorted = isSorted(m_model, scope.graph);
    m_transaction.put(scope.graph, graph);
}

Node Importer::readNode(Scope& scope, NodeId id, onnx::NodeProto& source, std::vector<ValueId> outputs,
                        const Node* old) {
    Node node{.graph = scope.graph,
              .outputs = std::move(outputs),
              .order = old ? old->order : m_transaction.nextOrder(scope.graph),
              .edited = m_edited};
    take(source.mutable_output());
    for (const std::string& name : take(source.mutable_input())) {
        const ValueId before = old ? old->input(node.inputs.size()) : ValueId{};
        const bool kept = before && m_model.value(before).name == name;
        if (kept)
            node.inputs.push_back(before);
        else
            node.inputs.push_back(name.empty() ? ValueId{} : resolve(scope, name));
    }
    forEachBody(source, [&](const std::string& attribute, onnx::GraphProto& body) {
        const std::size_t index = node.bodies.size();
        const bool kept = old && index < old->bodies.size() &&
                          m_model.graph(old->bodies[index]).attribute == attribute &&
                          toGraphProto(m_model, old->bodies[index]).SerializeAsString() == body.SerializeAsString();
        node.bodies.push_back(kept ? old->bodies[index] : takeBody(scope, id, attribute, body));
        body = onnx::GraphProto();
    });
    node.proto = share(std::move(source));
    return node;
}

GraphId Importer::takeBody(Scope& outer, NodeId owner, const std::string& attribute, onnx::GraphProto& source) {
    if (outer.depth >= limits::nesting)
        fail("The model's bodies are nested more than {} deep, which is Graft's limit.", limits::nesting);
    Scope scope{.graph = m_transaction.newGraphId(), .outer = &outer, .depth = outer.depth + 1};
    Graph graph{.proto = share(onnx::GraphProto()), .owner = owner, .attribute = attribute};
    fill(scope, graph, source);
    return scope.graph;
}

GraphId Importer::takeFunction(onnx::FunctionProto& source) {
    onnx::GraphProto content;
    for (const std::string& name : take(source.mutable_input()))
        content.add_input()->set_name(name);
    for (const std::string& name : take(source.mutable_output()))
        content.add_output()->set_name(name);
    content.mutable_node()->Swap(source.mutable_node());
    content.mutable_value_info()->Swap(source.mutable_value_info());

    Scope scope{.graph = m_transaction.newGraphId()};
    Graph graph{.function = share(std::move(source))};
    fill(scope, graph, content);
    return scope.graph;
}

Port Importer::declare(ValueId id, onnx::ValueInfoProto& info) {
    Port port{id, share(std::move(info))};
    if (!m_model.value(id).declared && port.info->has_type()) {
        Value value = m_model.value(id);
        value.declared = port.info;
        m_transaction.put(id, std::move(value));
    }
    return port;
}

ValueId Importer::findLocal(const Scope& scope, const std::string& name) const {
    if (const auto found = scope.names.find(name); found != scope.names.end())
        return found->second;
    if (!scope.preexisting)
        return {};
    const std::vector<ValueId> named = m_model.valuesNamed(name, scope.graph, 1);
    return named.empty() ? ValueId{} : named.front();
}

ValueId Importer::create(Scope& scope, const std::string& name) {
    const ValueId id = m_transaction.add({.graph = scope.graph, .name = name, .edited = m_edited});
    // The key stays valid when the record is replaced, because the transaction keeps old records for undo.
    if (!scope.names.emplace(m_model.value(id).name, id).second)
        scope.hasEqualNames = true;
    return id;
}

/// A dangling value of that name gains the definition; a defined one gets a duplicate.
ValueId Importer::define(Scope& scope, const std::string& name) {
    ValueId id = findLocal(scope, name);
    if (!id || m_defined[id] || m_model.isDefined(id))
        id = create(scope, name);
    m_defined.edit(id) = true;
    return id;
}

/// An initializer with the name of an input is that input's default.
ValueId Importer::defineWeight(Scope& scope, const std::string& name) {
    const ValueId id = findLocal(scope, name);
    if (!id || m_model.value(id).isWeight() || m_model.producer(id))
        return define(scope, name);
    m_defined.edit(id) = true;
    return id;
}

ValueId Importer::resolve(Scope& scope, const std::string& name) {
    for (const Scope* level = &scope; level; level = level->outer) {
        if (const ValueId id = findLocal(*level, name))
            return id;
        if (level->preexisting)
            if (const ValueId id = findVisible(m_model, level->graph, name))
                return id;
    }
    return create(scope, name);
}

Model modelFromParts(onnx::ModelProto proto, const Model& source) {
    Model blobs;
    forEachTensor(proto, [&](onnx::TensorProto& tensor, TensorRole) {
        if (const Blob* blob = source.blobOf(tensor))
            setBlobMarker(tensor, blobs.addBlob(*blob));
    });
    return modelFromProto(std::move(proto), std::move(blobs));
}

} // namespace graft
