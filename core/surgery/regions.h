#pragma once

#include "core/infer/shapes.h"

namespace graft {

/// Some nodes of one graph, with the values that cross their border.
struct Region {
    GraphId graph;
    /// In file order.
    std::vector<NodeId> nodes;
    /// All that they read from outside, constants too, in the order of first use.
    std::vector<ValueId> inputs;
    /// What is read outside, and what the nodes that nothing reads make.
    std::vector<ValueId> outputs;
};

Region regionOf(const Model& model, std::vector<NodeId> nodes);
/// What it takes to compute `outputs` when `given` are known. Those come first among its inputs, used or not.
Region regionBetween(const Model& model, GraphId graph, const std::vector<ValueId>& given,
                     std::vector<ValueId> outputs);

/// The inferred type less the names that only Graft knows, else the declared one.
onnx::ValueInfoProto declarationOf(const Model& model, const Shapes& shapes, ValueId id);
/// Its ports have names and no types. Weights and Constant nodes that it reads stay outside.
onnx::GraphProto toGraphProto(const Model& model, const Region& region);
/// With typed ports, and the constants that it reads, but for those among `given`.
onnx::GraphProto toWholeGraph(const Model& model, const Shapes& shapes, const Region& region,
                              std::span<const ValueId> given = {});
/// With the functions that it calls too. The weights are shared and not copied.
Model toModel(const Model& model, const Shapes& shapes, const Region& region);
/// No nodes, and versions that the embedded runtime loads.
Model emptyModel();

} // namespace graft
