#pragma once

#include "core/formula/expression.h"
#include "core/ops/catalogue.h"
#include "core/ops/shape_context.h"

namespace graft {

/// The value of an expression: a size, a string or a list. With none of them it is unknown.
struct ShapeTerm {
    Formula size;
    std::optional<std::string> text;
    std::optional<std::vector<ShapeTerm>> items;

    static ShapeTerm of(const std::optional<Formulas>& sizes);
    std::optional<Formulas> sizes() const;
};

/// Works out the expressions of a declaration for one node.
class ShapeEvaluator {
public:
    ShapeEvaluator(const OpDef& op, ShapeContext& node) : m_op(op), m_node(node) {}

    /// 0 for any number; none if there is no such function.
    static std::optional<std::size_t> argumentCount(std::string_view function);
    ShapeTerm evaluate(const Expression& expression);
    void define(const std::string& name, ShapeTerm value) { m_names[name] = std::move(value); }

private:
    ShapeTerm lookUp(const std::string& name) const;
    ShapeTerm operate(const Expression& expression);
    ShapeTerm slice(const Expression& expression);
    ShapeTerm call(const Expression& expression);
    ShapeTerm callStandard(const Expression& expression);

    const OpDef& m_op;
    ShapeContext& m_node;
    std::map<std::string, ShapeTerm> m_names;
};

} // namespace graft
