#pragma once

#include "core/formula/condition.h"
#include "core/infer/element.h"
#include "core/model/model.h"

#include <onnx/onnx_pb.h>

#include <set>

namespace graft {

struct Fact;
using Facts = std::vector<Shared<Fact>>;

/// All that inference knows of one value. An untyped value has no fact. Facts are made by sealed().
struct Fact {
    onnx::TypeProto type;
    /// The data of a constant that is small enough to steer a shape.
    Shared<onnx::TensorProto> constant;
    /// Of a small computed tensor of fixed shape, in row-major order.
    std::optional<Elements> elements;
    /// Of a short sequence of known length.
    std::optional<Facts> items;
    /// Its content depends on the data of a run, and not on constants and sizes alone.
    bool fromData = false;

    /// Equal for equal facts.
    std::string key;
    /// A dimension is a bare mark, which named() has yet to make a name of.
    bool hasBareMark = false;
};

/// One side of a conflict or a condition.
struct Side {
    /// Shape: the value as a whole.
    enum class Part : std::uint8_t { Dimension, Element, Type, Shape };

    std::size_t slot = 0;
    Part part = Part::Dimension;
    std::size_t index = 0;
};

struct Frame;

/// What inference found at a node besides its outputs. Nodes that are alike share one.
struct NodeResult {
    /// Why the node cannot be right. Empty if it is, or if that cannot be told.
    std::string fault;
    /// The inputs that the fault is about.
    std::vector<Side> sides;
    /// The fault is one of arity or attributes.
    bool breaksSignature = false;
    bool cyclic = false;
    /// ONNX's own rule gives an output another size than the runtime does.
    bool isDisputed = false;
    /// What it asks of the named sizes, with the input that each is about.
    std::vector<std::pair<Condition, Side>> conditions;
    /// Without those of bodies and functions.
    Formula flops;
    /// For a Loop or Scan: how often the body runs.
    Formula trips;
    /// For a call of a local function: what holds inside this call.
    Shared<Frame> call;
    /// For an If: the branch that never runs, or after which the graph would fail.
    GraphId untaken;
};

/// The facts of the main graph, or of one call of a function, with their bodies.
struct Frame {
    Table<ValueId, Shared<Fact>> facts;
    Table<NodeId, Shared<NodeResult>> results;
    /// The Ifs whose results depend on the nodes after them.
    std::set<NodeId> lookingAhead;
};

/// Null if the type says nothing. Negative sizes, which exporters write for "any", become unknown.
Shared<Fact> sealed(Fact fact);
Shared<Fact> factOfType(onnx::TypeProto type, bool fromData = false);
Shared<Fact> factOfConstant(const Model& model, Shared<onnx::TensorProto> tensor);
/// Equal for constants that give equal facts, and quicker to make than one.
std::string constantKey(const onnx::TensorProto& tensor);
Shared<Fact> factOfSparse(const onnx::SparseTensorProto& tensor);

bool sameFact(const Fact* a, const Fact* b);
/// Whether both cannot be true of one value. Different names for a size are no conflict.
bool conflict(const onnx::TypeProto& a, const onnx::TypeProto& b);

/// What stands for a size that is one or the other.
using SizeJoin = std::function<Formula(const Formula&, const Formula&)>;
/// What is true of a value that is one or the other. Null if they have nothing in common.
Shared<Fact> joinFacts(const Shared<Fact>& a, const Shared<Fact>& b, const SizeJoin& join);
/// The size that is just dataMark or opaqueMark.
Formula bareMark(bool fromData);
/// Gives each bare mark a name that belongs to `value`.
Shared<Fact> named(const Shared<Fact>& fact, ValueId value);
/// Turns back into bare marks the made-up names that `outside` does not have, for a fact that leaves a shared frame.
Shared<Fact> withoutInnerNames(const Shared<Fact>& fact, const Facts& outside);

/// The shape of a tensor, or of the tensors in a sequence, optional or map. Null if there is none.
onnx::TensorShapeProto* innerShape(onnx::TypeProto& type);

} // namespace graft
