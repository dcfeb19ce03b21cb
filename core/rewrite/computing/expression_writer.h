#pragma once

#include "core/formula/expression.h"
#include "core/rewrite/computing/tensor_writer.h"

namespace graft {

/// Turns an expression over the values of a graph, in NumPy's syntax, into nodes. Everything throws on a mistake.
class ExpressionWriter {
public:
    using LookUp = std::function<ValueId(std::string_view name)>;

    ExpressionWriter(TensorWriter& writer, LookUp lookUp) : m_writer(writer), m_lookUp(std::move(lookUp)) {}

    TensorWriter& writer() { return m_writer; }

    TensorOperand evaluate(const Expression& expression);
    /// A number becomes a constant of its natural type.
    ValueId tensor(const Expression& expression);
    std::int64_t wholeNumber(const Expression& expression);
    /// From a list, or from one number.
    Dims wholeNumbers(const Expression& expression);

private:
    TensorOperand negate(const TensorOperand& operand);
    ValueId operate(const Expression& expression);
    /// In indexing.cpp.
    ValueId index(const Expression& expression);
    ValueId sliceAxis(ValueId value, std::int64_t axis, const Expression& slice);

    TensorWriter& m_writer;
    LookUp m_lookUp;
};

/// In tensor_functions.cpp.
ValueId callTensorFunction(ExpressionWriter& expressions, const Expression& call);

} // namespace graft
