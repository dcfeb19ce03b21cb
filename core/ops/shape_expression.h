#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graft {

/// An expression of a declaration, as parsed.
struct ShapeExpression {
    enum class Kind : std::uint8_t {
        Number,
        String,
        Name,
        List,
        /// `text` is the function.
        Call,
        /// An argument of the form `text=operand`.
        Keyword,
        /// `text` is the operator. "if" has the value, the condition and the other value, "[]" the list and the index,
        /// and "[:]" the list, start, end and step.
        Operation,
        /// A bound of a slice that is left out.
        Omitted,
    };

    Kind kind = Kind::Omitted;
    std::string text;
    std::int64_t number = 0;
    std::vector<ShapeExpression> operands;
};

/// Throws on a mistake of syntax.
ShapeExpression parseShapeExpression(std::string_view text);

} // namespace graft
