#pragma once

#include "core/base/error.h"
#include "core/ops/catalogue.h"

namespace graft {

/// What Finalize throws.
class SpecError : public Error {
public:
    struct Mistake {
        /// As it was given; empty for a mistake of the op as a whole.
        std::string spec;
        std::string message;
    };

    SpecError(const std::string& op, std::vector<Mistake> mistakes);
    const std::vector<Mistake>& mistakes() const { return *m_mistakes; }

private:
    Shared<std::vector<Mistake>> m_mistakes;
};

/// Declares an op from spec strings, which docs/declaring-ops.md describes along with the effect of each flag.
class OpDefBuilder {
public:
    /// `DOMAIN::NAME`, from that opset of the domain on.
    explicit OpDefBuilder(std::string_view name, int sinceVersion = 1);

    // TensorFlow's names, which authors of ops know.
    // NOLINTBEGIN(readability-identifier-naming)
    OpDefBuilder& Input(std::string spec);
    OpDefBuilder& Output(std::string spec);
    OpDefBuilder& Attr(std::string spec);
    /// Adds a line.
    OpDefBuilder& Doc(std::string_view text);
    OpDefBuilder& Deprecated(int version, std::string why);
    OpDefBuilder& SetIsCommutative();
    OpDefBuilder& SetIsAggregate();
    OpDefBuilder& SetIsStateful();
    OpDefBuilder& SetAllowsUninitializedInput();
    OpDefBuilder& SetShapeFn(ShapeFn shapeFn);
    /// Throws a SpecError with every mistake.
    OpDef Finalize() const;
    // NOLINTEND(readability-identifier-naming)

private:
    OpDef m_op;
    bool m_deprecated = false;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_outputs;
    std::vector<std::string> m_attributes;
};

/// "tensor(float)", as OpParameter::types has it.
std::string tensorTypeString(int elementType);
/// "float" for "tensor(float)". Other types, such as sequences, stay as they are.
std::string withoutTensor(const std::string& typeString);

} // namespace graft
