#pragma once

#include "core/model/records.h"
#include "core/model/table.h"

#include <onnx/onnx_pb.h>

#include <optional>

namespace graft {

/// All that inference knows of one value. An untyped value has no fact.
struct Fact {
    onnx::TypeProto type;
    /// The data of a constant, which may still be in its file.
    Shared<onnx::TensorProto> constant;
    /// The elements of a small integer or boolean tensor of fixed shape, in row-major order, as far as they are known.
    std::optional<onnx::TensorShapeProto> elements;
};

struct Frame;

struct NodeResult {
    /// Why the node cannot be right. Empty if it is, or if that cannot be told.
    std::string fault;
    bool cyclic = false;
    /// For a call of a local function: what holds inside this call.
    Shared<Frame> call;
    /// For an If whose condition is known: the branch that never runs.
    GraphId untaken;
};

/// The facts of the main graph, or of one call of a function, with their bodies.
struct Frame {
    Table<ValueId, Shared<Fact>> facts;
    /// Null for a node with nothing to tell.
    Table<NodeId, Shared<NodeResult>> results;
};

bool sameFact(const Fact* a, const Fact* b);
bool sameType(const onnx::TypeProto& a, const onnx::TypeProto& b);
/// Whether both cannot be true of one value. Different names for a size are no conflict.
bool conflict(const onnx::TypeProto& a, const onnx::TypeProto& b);
/// What is true of a value that has one type or the other. Null if they have nothing in common.
Shared<Fact> commonFact(const Shared<Fact>& a, const Shared<Fact>& b);
/// Null if the type says nothing. Negative sizes, which exporters write for "any", become unknown.
Shared<Fact> factOfType(onnx::TypeProto type);
Shared<Fact> factOfConstant(Shared<onnx::TensorProto> tensor);
Shared<Fact> factOfSparse(const onnx::SparseTensorProto& tensor);

} // namespace graft
