#pragma once

#include "core/formula/expression.h"
#include "core/ops/catalogue.h"
#include "core/ops/shape_context.h"

namespace graft {

/// The let, shape, type, require and flops lines of one declaration, as a shape function.
class ShapeScript {
public:
    explicit ShapeScript(OpDef op) : m_op(std::move(op)) {}

    static bool isKeyword(std::string_view word);
    const OpDef& op() const { return m_op; }
    /// Throws if the line is malformed or uses a name that the op does not have.
    void add(const std::string& keyword, std::string_view rest);
    void run(ShapeContext& node) const;

private:
    struct Statement {
        std::string keyword;
        /// The name before the "=", or for `require` the whole text.
        std::string subject;
        Expression expression;
    };

    void checkNames(const Expression& expression) const;
    bool defines(const std::string& name) const;

    OpDef m_op;
    std::vector<Statement> m_statements;
};

} // namespace graft
