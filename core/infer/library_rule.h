#pragma once

#include "core/infer/fact.h"
#include "core/ops/catalogue.h"

namespace graft {

using Facts = std::vector<Shared<Fact>>;

/// One node as a shape rule sees it.
struct RuleCall {
    const Model& model;
    const OpDef& op;
    /// With references to a function's attributes filled in, and a name in each slot that is present.
    const onnx::NodeProto& node;
    /// Null for an absent slot. Every present one is typed.
    const Facts& inputs;
    /// Infers the body in an attribute from the types of its inputs, and returns its outputs.
    std::function<Facts(const std::string&, const Facts&)> inferBody;
};

/// Why the node does not fit the signature of its op; empty if it does.
std::string signatureFault(const OpDef& op, const onnx::NodeProto& node);

/// The outputs by libonnx's rule for the op. Throws Error if the node is wrong, and survives a rule that crashes.
Facts applyLibraryRule(const RuleCall& call);

/// The body that defines an op which has no rule of its own, if it has that.
std::optional<onnx::FunctionProto> definingFunction(const RuleCall& call);

} // namespace graft
