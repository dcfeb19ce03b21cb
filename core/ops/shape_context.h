#pragma once

#include "core/formula/condition.h"
#include "core/model/type_text.h"

namespace graft {

/// One node, as the shape function of a declared op sees it. The node fits the op's signature. To refuse it, throw an
/// Error.
class ShapeContext {
public:
    virtual ~ShapeContext() = default;

    virtual std::size_t inputCount() const = 0;
    virtual std::size_t outputCount() const = 0;
    virtual bool hasInput(std::size_t slot) const = 0;
    virtual bool hasOutput(std::size_t slot) const = 0;
    /// None if the input is absent or its rank unknown.
    virtual std::optional<Formulas> shape(std::size_t slot) const = 0;
    /// Of a small tensor of integers, in row-major order. Some or all may be unknown.
    virtual std::optional<Formulas> elements(std::size_t slot) const = 0;
    virtual int inputType(std::size_t slot) const = 0;
    /// The node's own, else the default, else null.
    virtual const onnx::AttributeProto* attribute(std::string_view name) const = 0;
    virtual bool setsAttribute(std::string_view name) const = 0;
    /// For its attributes as a whole. The names in it mean nothing.
    virtual const onnx::NodeProto& node() const = 0;

    /// Outputs that the node does not have are ignored.
    virtual void setShape(std::size_t slot, Formulas shape) = 0;
    virtual void setType(std::size_t slot, int elementType) = 0;
    virtual void setFlops(Formula flops) = 0;
    /// Throws if it can never hold. `text` is the condition as the op's author would say it.
    virtual void require(const Condition& condition, std::string_view text) = 0;

    /// The first output of one of ONNX's ops, on floats, with `attributes` and those of the node's that it also has.
    virtual std::optional<Formulas> standardShape(const std::string& op, const std::vector<Formulas>& inputs,
                                                  std::span<const onnx::AttributeProto> attributes) = 0;
    /// A size that depends on the data.
    static Formula dataSize() { return Formula::symbol(std::string(1, dataMark)); }
};

} // namespace graft
