#pragma once

#include "core/idioms/idiom_matcher.h"

namespace graft {

// An Einsum may be one of an attention's two matrix products, with the axes of its tensors in any order.

/// An operand of such a product.
struct OrderedValue {
    ValueId value;
    /// As a Transpose would take it to make [batch..., tokens, size]. Empty if the axes are in that order.
    Dims order;
};

struct EinsumOfScores {
    OrderedValue query;
    OrderedValue key;
};

struct EinsumOfValues {
    OrderedValue value;
    /// Makes the Einsum's result of [batch..., tokens, size].
    Dims outputOrder;
};

/// None unless the result is [batch..., queries, keys], summed over one axis.
std::optional<EinsumOfScores> readEinsumOfScores(const IdiomMatcher& matcher, const Node& einsum);
/// None unless it sums its other operand over the last axis of `weights`.
std::optional<EinsumOfValues> readEinsumOfValues(const IdiomMatcher& matcher, const Node& einsum, ValueId weights);

/// The sizes after a Transpose with that order. An empty order changes nothing.
Formulas inOrder(const Formulas& dims, const Dims& order);

} // namespace graft
