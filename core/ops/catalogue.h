#pragma once

#include "core/model/model.h"

namespace graft {

/// The numbers of AttributeProto::AttributeType.
enum class AttributeType : std::uint8_t {
    Undefined,
    Float,
    Int,
    String,
    Tensor,
    Graph,
    Floats,
    Ints,
    Strings,
    Tensors,
    Graphs,
    Sparse,
    Sparses,
    Type,
    Types,
};

struct OpParameter {
    enum class Arity : std::uint8_t { Required, Optional, Variadic };

    std::string name;
    std::string description;
    Arity arity = Arity::Required;
    /// "T", shared by the parameters that must have one type, or a plain type such as "tensor(int64)".
    std::string typeVariable;
    /// "tensor(float)" and so on.
    std::vector<std::string> types;
};

struct OpAttribute {
    std::string name;
    std::string description;
    AttributeType type = AttributeType::Undefined;
    bool required = false;
    Shared<onnx::AttributeProto> defaultValue;
};

/// The signature of an op at one opset, or of a local function.
struct OpDef {
    std::string domain;
    std::string name;
    int sinceVersion = 0;
    std::string doc;
    std::vector<OpParameter> inputs;
    std::vector<OpParameter> outputs;
    /// By name.
    std::vector<OpAttribute> attributes;
    std::size_t minInputs = 0;
    std::size_t minOutputs = 0;
    bool deprecated = false;
    /// One of the two is set.
    const onnx::OpSchema* schema = nullptr;
    GraphId function;

    /// The parameter that a slot belongs to; the last one takes all further slots if it is variadic. Else null.
    const OpParameter* input(std::size_t slot) const;
    const OpParameter* output(std::size_t slot) const;
    bool requiresInput(std::size_t slot) const;
    const OpAttribute* attribute(std::string_view name) const;
};

/// At the opset that the node's graph imports. Null for an unknown op.
Shared<OpDef> findOp(const Model& model, const Node& node);
/// Every op that can be added to `graph`, by name: ONNX's at the imported opsets, and the local functions.
std::vector<Shared<OpDef>> availableOps(const Model& model, GraphId graph);

/// The newest opset of a domain that libonnx knows, or 0.
int newestKnownOpset(std::string_view domain);
/// The opset at which ONNX first had the op, or 0.
int firstOpsetOf(std::string_view domain, const std::string& opType);
/// An op that ONNX Runtime has in the default domain and ONNX does not.
bool isRuntimeExtra(std::string_view opType);

/// The name of a slot: "W", "inputs[2]", or its number if the op is unknown. `op` may be null.
std::string inputLabel(const OpDef* op, std::size_t slot);
std::string outputLabel(const OpDef* op, std::size_t slot);

} // namespace graft
