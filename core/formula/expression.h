#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graft {

/// An expression in Python's syntax, as parsed. The sizes in shapes and the rules of declared ops are written so.
struct Expression {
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
    std::vector<Expression> operands;
};

/// Whether "#" starts a comment.
enum class Comments : std::uint8_t { Refused, Allowed };

/// Throws on a mistake of syntax.
Expression parseExpression(std::string_view text, Comments comments = Comments::Refused);

} // namespace graft
