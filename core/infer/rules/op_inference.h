#pragma once

#include "core/base/error.h"
#include "core/infer/fact.h"
#include "core/ops/catalogue.h"

namespace graft {

/// One node as a shape rule sees it.
struct RuleCall {
    const OpDef& op;
    /// With references to a function's attributes filled in, and a name in each slot that is present.
    const onnx::NodeProto& node;
    /// Null for an absent slot. Every present one is typed, unless the op allows otherwise.
    const Facts& inputs;
    /// Infers the body in an attribute from its inputs, and returns its outputs.
    std::function<Facts(const std::string&, const Facts&)> inferBody;
    /// Infers the body that defines an op which has no rule.
    std::function<Facts(onnx::FunctionProto)> inferDefinition;
};

/// A fault that lies in what certain inputs are.
class Conflict : public Error {
public:
    Conflict(const std::string& message, std::vector<Side> sides) : Error(message), m_sides(share(std::move(sides))) {}
    const std::vector<Side>& sides() const { return *m_sides; }

private:
    Shared<std::vector<Side>> m_sides;
};

/// Why the node does not fit the arity and attributes of its op; empty if it does.
std::string signatureFault(const OpDef& op, const onnx::NodeProto& node);
/// Throws a Conflict unless the element types are allowed, and agree where they must.
void checkInputTypes(const RuleCall& call);

/// The outputs of a node that fits its signature; one for each slot. Adds its conditions and FLOPs to `result`. Throws
/// Error if the node is wrong.
Facts inferOp(const RuleCall& call, NodeResult& result);

} // namespace graft
