#pragma once

#include "core/base/progress.h"
#include "core/model/transaction.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace graft {

/// `blobs` is an empty model that holds the blobs which the proto's tensors point to, if they point to any.
Model modelFromProto(onnx::ModelProto proto, Model blobs = {}, const Progress& progress = {});

/// For a proto that was made from parts of `source`, whose weights it then shares.
Model modelFromParts(onnx::ModelProto proto, const Model& source);

/// Splits protos into records and turns their names into ids. It accepts any graph, however broken.
class Importer {
public:
    enum class Origin : std::uint8_t { File, Edit };

    Importer(Transaction& transaction, Origin origin, Progress progress = {});

    void takeModel(onnx::ModelProto source);
    void merge(GraphId graph, onnx::GraphProto source);
    /// Adds a node to `graph`, or replaces the node `existing`.
    NodeId takeNode(GraphId graph, NodeId existing, onnx::NodeProto source);

private:
    /// The names of one graph that is being read.
    struct Scope {
        GraphId graph;
        Scope* outer = nullptr;
        int depth = 0;
        /// The graph held values before, which are found through the model.
        bool preexisting = false;
        boost::unordered_flat_map<std::string_view, ValueId> names;
        /// Two values that were read into it have one name.
        bool hasEqualNames = false;
    };

    Scope scopeOf(GraphId graph) const;
    void fill(Scope& scope, Graph& graph, onnx::GraphProto& source);
    GraphId takeBody(Scope& outer, NodeId owner, const std::string& attribute, onnx::GraphProto& source);
    GraphId takeFunction(onnx::FunctionProto& source);
    Node readNode(Scope& scope, NodeId id, onnx::NodeProto& source, std::vector<ValueId> outputs, const Node* old);
    Port declare(ValueId id, onnx::ValueInfoProto& info);
    ValueId define(Scope& scope, const std::string& name);
    ValueId defineWeight(Scope& scope, const std::string& name);
    ValueId resolve(Scope& scope, const std::string& name);
    ValueId create(Scope& scope, const std::string& name);
    ValueId findLocal(const Scope& scope, const std::string& name) const;

    Transaction& m_transaction;
    const Model& m_model;
    bool m_edited;
    Progress m_progress;
    /// Values that this import has given a definition, which their links do not show yet.
    Table<ValueId, bool> m_defined;
};

} // namespace graft
