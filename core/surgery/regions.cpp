#include "core/surgery/regions.h"

#include "core/infer/fact.h"
#include "core/model/export.h"
#include "core/model/importer.h"
#include "core/model/naming.h"
#include "core/model/proto_walk.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/surgery/rewiring.h"

#include <unordered_set>

namespace graft {
namespace {

void refuseReferences(onnx::NodeProto& node) {
    for (const onnx::AttributeProto& attribute : node.attribute())
        if (attribute.has_ref_attr_name())
            fail("The {} of {} \"{}\" is set by the function's caller, so it cannot leave the function. Inline that "
                 "first.",
                 attribute.name(), node.op_type(), node.name());
    forEachBody(node, [](const std::string&, onnx::GraphProto& body) {
        std::ranges::for_each(*body.mutable_node(), refuseReferences);
    });
}

} // namespace

Region regionOf(const Model& model, std::vector<NodeId> nodes) {
    std::ranges::sort(nodes, {}, [&model](NodeId id) { return model.node(id).order; });
    Region region{nodes.empty() ? model.main() : model.node(nodes.front()).graph, nodes};
    const std::unordered_set<NodeId> inside(nodes.begin(), nodes.end());
    std::unordered_set<ValueId> seen;
    for (const NodeId id : nodes) {
        for (const ValueId input : dependencies(model, id))
            if (!inside.contains(model.producer(input)) && seen.insert(input).second)
                region.inputs.push_back(input);
        const std::vector<ValueId>& outputs = model.node(id).outputs;
        const bool isEnd = std::ranges::none_of(outputs, [&model](ValueId output) { return model.isUsed(output); });
        for (const ValueId output : outputs) {
            if (!output)
                continue;
            const bool isGraphOutput = std::ranges::contains(model.returnedBy(output), region.graph);
            const bool isUsedOutside = std::ranges::any_of(usersInGraph(model, output),
                                                           [&inside](NodeId user) { return !inside.contains(user); });
            if (isEnd || isGraphOutput || isUsedOutside)
                region.outputs.push_back(output);
        }
    }
    return region;
}

Region regionBetween(const Model& model, GraphId graph, const std::vector<ValueId>& given,
                     std::vector<ValueId> outputs) {
    Region region{graph, {}, given, std::move(outputs)};
    std::unordered_set<ValueId> seen(given.begin(), given.end());
    std::unordered_set<NodeId> needed;
    std::vector<ValueId> pending = region.outputs;
    for (std::size_t next = 0; next < pending.size(); ++next) {
        const ValueId id = pending[next];
        const NodeId producer = model.value(id).graph == graph ? model.producer(id) : NodeId{};
        if (!seen.insert(id).second)
            continue;
        if (!producer)
            region.inputs.push_back(id);
        else if (needed.insert(producer).second)
            pending.append_range(dependencies(model, producer));
    }
    region.nodes.assign_range(model.nodes(graph) |
                              std::views::filter([&needed](NodeId id) { return needed.contains(id); }));
    return region;
}

onnx::ValueInfoProto declarationOf(const Model& model, const Shapes& shapes, ValueId id) {
    const Value& value = model.value(id);
    onnx::ValueInfoProto info = value.declared ? *value.declared : onnx::ValueInfoProto();
    info.set_name(value.name);
    const onnx::TypeProto* inferred = shapes.type(id);
    // The inferred type wins, unless only the declared one has a shape.
    if (inferred && (shapeOf(inferred) || !shapeOf(&info.type())))
        *info.mutable_type() = *inferred;
    if (onnx::TensorShapeProto* shape = info.has_type() ? innerShape(*info.mutable_type()) : nullptr)
        for (onnx::TensorShapeProto::Dimension& dim : *shape->mutable_dim())
            if (isOpaque(dim.dim_param()))
                dim.clear_dim_param();
    return info;
}

onnx::GraphProto toGraphProto(const Model& model, const Region& region) {
    onnx::GraphProto graph;
    for (const ValueId id : region.inputs)
        graph.add_input()->set_name(model.value(id).name);
    for (const NodeId id : region.nodes)
        *graph.add_node() = toProto(model, id);
    for (const ValueId id : region.outputs)
        graph.add_output()->set_name(model.value(id).name);
    return graph;
}

onnx::GraphProto toWholeGraph(const Model& model, const Shapes& shapes, const Region& region,
                              std::span<const ValueId> given) {
    onnx::GraphProto graph;
    graph.set_name("part");
    const std::unordered_set<ValueId> isGiven(given.begin(), given.end());
    for (const ValueId id : region.inputs) {
        const bool comesAlong = isConstant(model, id) && !isGiven.contains(id);
        if (!comesAlong)
            *graph.add_input() = declarationOf(model, shapes, id);
        else if (model.producer(id))
            *graph.add_node() = toProto(model, model.producer(id));
        else
            addInitializer(graph, model.value(id));
    }
    for (const NodeId id : region.nodes) {
        onnx::NodeProto& node = *graph.add_node() = toProto(model, id);
        // A node may be needed for one output while another has become an input. That one is renamed, or its name would
        // be defined twice.
        for (int slot = 0; slot < node.output_size(); ++slot)
            if (isGiven.contains(model.node(id).outputs[slot]))
                node.set_output(slot, unusedValueName(model, node.output(slot)));
    }
    std::ranges::for_each(*graph.mutable_node(), refuseReferences);
    for (const ValueId id : region.outputs)
        *graph.add_output() = declarationOf(model, shapes, id);
    return graph;
}

Model toModel(const Model& model, const Shapes& shapes, const Region& region) {
    onnx::ModelProto proto;
    // Before this version, each weight had to be an input too.
    constexpr std::int64_t minIrVersion = 4;
    proto.set_ir_version(std::max(model.root().proto->ir_version(), minIrVersion));
    const Shared<onnx::FunctionProto>& around = model.graph(outermostGraph(model, region.graph)).function;
    *proto.mutable_opset_import() = model.root().proto->opset_import();
    if (around) {
        for (const onnx::OperatorSetIdProto& opset : around->opset_import())
            if (opsetOf(model, model.main(), opset.domain()) == 0)
                *proto.add_opset_import() = opset;
    }
    *proto.mutable_graph() = toWholeGraph(model, shapes, region);
    for (const GraphId function : functionsCalledBy(model, region.nodes))
        *proto.add_functions() = toFunctionProto(model, function);
    return modelFromParts(std::move(proto), model);
}

Model emptyModel() {
    onnx::ModelProto proto;
    proto.set_ir_version(10);
    proto.set_producer_name("Graft");
    proto.add_opset_import()->set_version(21);
    proto.mutable_graph()->set_name("main");
    return modelFromProto(std::move(proto));
}

} // namespace graft
