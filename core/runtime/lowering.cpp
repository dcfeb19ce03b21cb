#include "core/runtime/lowering.h"

#include "core/base/text.h"
#include "core/model/export.h"
#include "core/model/proto_walk.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/newer_ops.h"
#include "core/runtime/lowered_node.h"
#include "core/runtime/run_copy.h"

namespace graft {
namespace {

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using OpsetImports = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

/// The newest release that Graft has been tried with, and what it loads.
constexpr const char* newestTriedRuntime = "1.32";
constexpr int opsetOfNewestTriedRuntime = 28;

int defaultOpsetIn(const OpsetImports& imports) {
    for (const onnx::OperatorSetIdProto& opset : imports)
        if (canonicalDomain(opset.domain()).empty())
            return static_cast<int>(std::clamp<std::int64_t>(opset.version(), 0, INT32_MAX));
    return 0;
}

void noteTypesOf(const Node& node, const Shapes& shapes, onnx::NodeProto& proto) {
    onnx::StringStringEntryProto& entry = *proto.add_metadata_props();
    entry.set_key(LoweredNode::typesKey);
    entry.set_value(joined(node.inputs, ",", [&shapes](ValueId input) {
        const onnx::TypeProto* type = input ? shapes.type(input) : nullptr;
        return formatted("{}:{}", elementTypeOf(type), shapeOf(type) ? shapeOf(type)->dim_size() : -1);
    }));
}

void noteTypesIn(NodeProtos& nodes, const Model& model, const Shapes& shapes) {
    for (onnx::NodeProto& node : nodes) {
        forEachBody(node, [&](const std::string&, onnx::GraphProto& body) {
            noteTypesIn(*body.mutable_node(), model, shapes);
        });
        if (!isRevisedBetween(node.op_type(), opsetOfEveryRuntime, newestDescribedOpset))
            continue;
        const std::vector<NodeId> named = nodesNamedIn(node.name());
        if (named.size() != 1 || !model.has(named.front()))
            continue;
        noteTypesOf(model.node(named.front()), shapes, node);
    }
}

class Lowering {
public:
    explicit Lowering(const RuntimeLimits& limits) : m_limits(limits) {}

    void lower(NodeProtos& nodes, OpsetImports& imports) const {
        const int opset = defaultOpsetIn(imports);
        lowerNodes(nodes, opset);
        for (onnx::OperatorSetIdProto& each : imports)
            if (canonicalDomain(each.domain()).empty())
                each.set_version(std::min(opset, m_limits.opset));
    }

    void requireKnownTypes(const onnx::GraphProto& graph) const {
        for (const onnx::TensorProto& weight : graph.initializer())
            requireKnownType(weight.data_type(), formatted("The weight \"{}\"", weight.name()));
        for (const auto* infos : {&graph.input(), &graph.output()})
            for (const onnx::ValueInfoProto& info : *infos)
                requireKnownType(info.type().tensor_type().elem_type(), formatted("The value \"{}\"", info.name()));
    }

private:
    void requireKnownType(std::int64_t type, const std::string& subject) const {
        // IR version 14 brought these two.
        constexpr std::int64_t float6e2m3 = 27;
        constexpr std::int64_t float6e3m2 = 28;
        if (m_limits.irVersion < newestDescribedIrVersion && (type == float6e2m3 || type == float6e3m2))
            fail("{} has the type {}, which came with IR version {}, and {} loads up to {}. {}", subject,
                 type == float6e2m3 ? "float6e2m3" : "float6e3m2", newestDescribedIrVersion, m_limits.name,
                 m_limits.irVersion, runtimeThatTakes(opsetOfNewestTriedRuntime));
    }

    void lowerNodes(NodeProtos& nodes, int opset) const {
        NodeProtos lowered;
        for (onnx::NodeProto& node : nodes) {
            forEachBody(node, [&](const std::string&, onnx::GraphProto& body) {
                requireKnownTypes(body);
                lowerNodes(*body.mutable_node(), opset);
            });
            if (canonicalDomain(node.domain()).empty())
                lowerNode(node, opset, lowered);
            *lowered.Add() = std::move(node);
        }
        nodes = std::move(lowered);
    }

    void lowerNode(onnx::NodeProto& node, int opset, NodeProtos& lowered) const {
        const auto subject = [&node] { return formatted("The {} node {}", node.op_type(), node.name()); };
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            if (attribute.has_t())
                requireKnownType(attribute.t().data_type(), subject());
            else if (attribute.name() == "to" || attribute.name() == "output_dtype")
                requireKnownType(attribute.i(), subject());
        }
        // Runtimes have no kernel for it, and use its definition only at the opset that it came with.
        if (node.op_type() == "Swish")
            LoweredNode(node, lowered).undoRevision(opset);
        for (const OpRevision& revision : opRevisions() | std::views::reverse) {
            const bool applies =
                revision.opType == node.op_type() && revision.opset > m_limits.opset && revision.opset <= opset;
            // The runtime itself refuses a type that the older op lacks.
            if (!applies || revision.kind == OpRevision::Kind::Types)
                continue;
            if (const std::string obstacle = LoweredNode(node, lowered).undoRevision(revision.opset); !obstacle.empty())
                fail("{} needs opset {} for {}, and {} runs up to {}. {}", subject(), revision.opset, obstacle,
                     m_limits.name, m_limits.opset, runtimeThatTakes(revision.opset));
        }
    }

    const RuntimeLimits& m_limits;
};

} // namespace

std::string runtimeThatTakes(int opset) {
    if (opset <= opsetOfNewestTriedRuntime)
        return formatted("ONNX Runtime {} loads opset {}: choose such a runtime, with --runtime or in the toolbar.",
                         newestTriedRuntime, opset);
    return formatted("It takes an ONNX Runtime that loads opset {}, which is one later than {}.", opset,
                     newestTriedRuntime);
}

int newestOpsetIn(const onnx::ModelProto& model) {
    int newest = defaultOpsetIn(model.opset_import());
    for (const onnx::FunctionProto& function : model.functions())
        newest = std::max(newest, defaultOpsetIn(function.opset_import()));
    return newest;
}

void noteInputTypes(onnx::ModelProto& copy, const Model& model, const Shapes& shapes) {
    if (newestOpsetIn(copy) <= opsetOfEveryRuntime)
        return;
    noteTypesIn(*copy.mutable_graph()->mutable_node(), model, shapes);
    for (onnx::FunctionProto& function : *copy.mutable_functions())
        noteTypesIn(*function.mutable_node(), model, shapes);
}

void lowerVersions(onnx::ModelProto& model, const RuntimeLimits& limits) {
    if (const int opset = newestOpsetIn(model); opset > std::max(limits.opset, newestDescribedOpset))
        fail("The model imports opset {}, and {} loads up to {}. Graft knows what changed only up to {}, so it cannot "
             "run the model in an older one. {}",
             opset, limits.name, limits.opset, newestDescribedOpset, runtimeThatTakes(opset));
    if (model.ir_version() > std::max(limits.irVersion, newestDescribedIrVersion))
        fail(
            "The model has IR version {}, and {} loads up to {}. Graft knows what changed only up to {}, so this takes "
            "an ONNX Runtime later than {}.",
            model.ir_version(), limits.name, limits.irVersion, newestDescribedIrVersion, newestTriedRuntime);
    const Lowering lowering(limits);
    lowering.requireKnownTypes(model.graph());
    lowering.lower(*model.mutable_graph()->mutable_node(), *model.mutable_opset_import());
    for (onnx::FunctionProto& function : *model.mutable_functions())
        lowering.lower(*function.mutable_node(), *function.mutable_opset_import());
    model.set_ir_version(std::min<std::int64_t>(model.ir_version(), limits.irVersion));
}

bool meansTheSameAt(const Model& model, const Shapes& shapes, NodeId id, int olderOpset) {
    const Node& node = model.node(id);
    const int opset = opsetOf(model, node.graph, "");
    for (const OpRevision& revision : opRevisions()) {
        const bool applies = node.is(revision.opType) && revision.opset > olderOpset && revision.opset <= opset;
        if (!applies || revision.kind == OpRevision::Kind::Types)
            continue;
        // A run may leave these to the runtime's refusal, but a file must be right.
        const onnx::TypeProto* first = node.input(0) ? shapes.type(node.input(0)) : nullptr;
        if ((node.is("Gemm") && !shapeOf(first)) || (node.is("Mod") && !first))
            return false;
        onnx::NodeProto proto = toProto(model, id);
        noteTypesOf(node, shapes, proto);
        const std::string before = proto.SerializeAsString();
        NodeProtos added;
        if (!LoweredNode(proto, added).undoRevision(revision.opset).empty() || proto.SerializeAsString() != before)
            return false;
    }
    return true;
}

} // namespace graft
