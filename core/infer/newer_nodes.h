#pragma once

#include "core/infer/fact.h"
#include "core/ops/catalogue.h"

namespace graft {

/// Lets libonnx's rule for an op infer a node of a later version of it, where the shapes have stayed the same.
class OlderForm {
public:
    /// Takes the attributes that the older op lacks out of `node`.
    OlderForm(const OpDef& op, onnx::NodeProto& node, Facts inputs);

    /// The node uses what changed the op's shapes, so the older rule says nothing of it.
    bool isBeyondRule() const { return m_isBeyondRule; }
    /// With types that the older op takes in place of those that only the newer one does.
    const Facts& inputs() const { return m_inputs; }
    Facts withTrueTypes(Facts outputs) const;

private:
    const OpDef& m_op;
    Facts m_inputs;
    bool m_isBeyondRule = false;
    /// By the op's type variables.
    std::map<std::string, int> m_trueTypes;
};

} // namespace graft
