#pragma once

#include "core/model/id_list.h"
#include "core/model/ids.h"
#include "core/model/onnx_fwd.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace graft {

template <class T>
using Shared = std::shared_ptr<const T>;

template <class T>
Shared<std::remove_cvref_t<T>> share(T&& value) {
    return std::make_shared<const std::remove_cvref_t<T>>(std::forward<T>(value));
}

struct Node {
    GraphId graph;
    /// Without its inputs and outputs, and with an empty graph in place of each body.
    Shared<onnx::NodeProto> proto;
    /// An absent slot (an empty name in the file) holds no id.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// One for each graph in the proto's attributes, in their order.
    std::vector<GraphId> bodies;
    /// Nodes are saved by rising order. The keys are spaced out so that a node can move without moving others.
    std::int64_t order = 0;
    /// It computes something else than when it was opened, so types declared downstream may be stale.
    bool edited = false;

    const std::string& name() const;
    const std::string& opType() const;
    /// Empty for the default domain, however that is spelt.
    std::string_view domain() const;
    const onnx::AttributeProto* attribute(std::string_view name) const;
    std::int64_t intAttribute(std::string_view name, std::int64_t otherwise) const;
    float floatAttribute(std::string_view name, float otherwise) const;
    /// Whether it is the standard op of that name.
    bool is(std::string_view opType) const;
    /// The same for a list of names with spaces between them, such as "Add Sub Mul".
    bool isOneOf(std::string_view opTypes) const;
    /// Both give no id for a slot that the node does not have.
    ValueId input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : ValueId{}; }
    ValueId output(std::size_t slot) const { return slot < outputs.size() ? outputs[slot] : ValueId{}; }
    /// Whether it has so many slots that work on all of them, for a change of one, is worth avoiding.
    bool isWide() const;
};

struct Value {
    GraphId graph;
    /// The names inside the protos below are stale after a rename; this one is written over them.
    std::string name;
    Shared<onnx::TensorProto> initializer;
    Shared<onnx::SparseTensorProto> sparseInitializer;
    /// Its type as the file claims it: from the graph's inputs, else its outputs, else its `value_info`.
    Shared<onnx::ValueInfoProto> declared;
    /// As Node::edited, for inputs and weights.
    bool edited = false;

    bool isWeight() const { return initializer || sparseInitializer; }
    /// The proto of a weight, dense or sparse. Large data is in it only as a marker.
    std::string serializedWeight() const;
};

/// An entry of a graph's inputs, outputs or `value_info`.
struct Port {
    ValueId value;
    Shared<onnx::ValueInfoProto> info;
    /// An edit made it, with no type. It gets one when the model is saved.
    bool added = false;

    bool operator==(const Port&) const = default;
};

inline ValueId listedId(const Port& port) {
    return port.value;
}

/// The main graph, a body or a local function.
struct Graph {
    /// One of the two is set. It holds every field that has no record of its own.
    Shared<onnx::GraphProto> proto;
    Shared<onnx::FunctionProto> function;
    /// For a body: the node and attribute that hold it.
    NodeId owner;
    std::string attribute;
    IdList<Port> inputs;
    IdList<Port> outputs;
    /// May name values that are gone.
    IdList<Port> valueInfo;
    IdList<ValueId> initializers;
    /// Every node comes after those that feed it. Edits keep a sorted graph sorted.
    bool sorted = true;
};

struct Root {
    /// Without its graph and functions.
    Shared<onnx::ModelProto> proto;
    GraphId main;
    IdList<GraphId> functions;
};

/// The values whose entries among the inputs and outputs differ between two versions of a graph. Null is absence.
std::vector<ValueId> changedPorts(const Graph* before, const Graph* after);

/// One input slot of one node.
struct Use {
    NodeId node;
    std::uint32_t slot = 0;
    auto operator<=>(const Use&) const = default;
};

/// The first slot that is not absent, or no id.
ValueId firstPresent(std::span<const ValueId> slots);

/// "ai.onnx" and "" are the same domain.
std::string_view canonicalDomain(std::string_view domain);

} // namespace graft
