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
    /// "tensor(float)" and so on. None if any will do.
    std::vector<std::string> types;
    /// The slots of a variadic parameter must have one type.
    bool homogeneous = true;
};

struct OpAttribute {
    std::string name;
    std::string description;
    AttributeType type = AttributeType::Undefined;
    bool required = false;
    Shared<onnx::AttributeProto> defaultValue;
    /// Of a declared op: the strings that it takes, and the least value or length.
    std::vector<std::string> choices;
    std::optional<std::int64_t> minimum;

    /// "is 0, and should be 1 or more"; empty if the value keeps to those two.
    std::string faultOf(const onnx::AttributeProto& value) const;
};

class ShapeContext;
using ShapeFn = std::function<void(ShapeContext&)>;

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
    /// The opset from which it should not be used, or 0.
    int deprecatedSince = 0;
    std::string deprecation;
    /// With neither, the op is a declared one.
    const onnx::OpSchema* schema = nullptr;
    GraphId function;

    ShapeFn shapeFn;
    bool isCommutative = false;
    bool isAggregate = false;
    bool isStateful = false;
    bool allowsUninitializedInput = false;
    /// One of ONNX Runtime's own.
    bool isRuntimes = false;
    /// Of a plugin that does not say which attributes it has.
    bool takesAnyAttribute = false;

    /// ONNX's random ops are stateful too, but have no effect beyond their outputs.
    bool mayHaveEffect() const { return isStateful && !schema; }
    bool isDeprecatedAt(int opset) const { return deprecatedSince != 0 && opset >= deprecatedSince; }

    /// The parameter that a slot belongs to; the last one takes all further slots if it is variadic. Else null.
    const OpParameter* input(std::size_t slot) const;
    const OpParameter* output(std::size_t slot) const;
    bool requiresInput(std::size_t slot) const;
    const OpAttribute* attribute(std::string_view name) const;
};

/// At the opset that the node's graph imports. Null for an unknown op.
Shared<OpDef> findOp(const Model& model, const Node& node);
/// Every op that can be added to `graph`, by name: ONNX's at the imported opsets, declared ones, and local functions.
std::vector<Shared<OpDef>> availableOps(const Model& model, GraphId graph);
/// Those of them that have the name.
std::vector<Shared<OpDef>> availableOpsNamed(const Model& model, GraphId graph, const std::string& name);

/// The newest opset of a domain that libonnx knows, or 0.
int newestKnownOpset(std::string_view domain);
/// The opset at which ONNX first had the op, or 0.
int firstOpsetOf(std::string_view domain, const std::string& opType);
/// Null if ONNX has no such op at that opset.
Shared<OpDef> standardOp(const std::string& domain, const std::string& name, int opset);
/// `NAME`, or outside the default domain `DOMAIN::NAME`.
std::string qualifiedName(std::string_view domain, std::string_view name);

/// The name of a slot: "W", "inputs[2]", or its number if the op is unknown. `op` may be null.
std::string inputLabel(const OpDef* op, std::size_t slot);
std::string outputLabel(const OpDef* op, std::size_t slot);

} // namespace graft
