#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graft {

/// An expression in Python's syntax, as parsed. The sizes in shapes, the rules of declared ops and the argument of
/// `compute` are written so.
struct Expression {
    enum class Kind : std::uint8_t {
        Number,
        /// A number with a point or an exponent, as `text`.
        Real,
        String,
        Name,
        List,
        /// `text` is the function.
        Call,
        /// An argument of the form `text=operand`.
        Keyword,
        /// `text` is the operator. "if" has the value, the condition and the other value, "[]" the list and the index,
        /// and "[:]" the list, start, end and step. Over tensors, "negative" has one operand, and "[,]" the tensor and
        /// its indices, among which ":" has a start, an end and a step.
        Operation,
        /// A bound of a slice that is left out.
        Omitted,
    };

    Kind kind = Kind::Omitted;
    std::string text;
    std::int64_t number = 0;
    std::vector<Expression> operands;
};

enum class Grammar : std::uint8_t {
    /// Whole numbers and lists of them.
    Sizes,
    /// The same, and "#" starts a comment.
    Script,
    /// It has fractions, "/", "**", "@", and indices for several axes.
    Tensors,
};

/// Throws on a mistake of syntax.
Expression parseExpression(std::string_view text, Grammar grammar = Grammar::Sizes);

} // namespace graft
