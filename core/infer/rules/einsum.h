#pragma once

#include "core/infer/rules/symbolic_node.h"

namespace graft {

/// The sizes that the letters of an Einsum's equation stand for.
struct EinsumSizes {
    std::map<char, Formula> letters;
    /// Those of "...".
    Formulas elided;
    Formulas output;
};

/// None if a rank is unknown or does not fit. Throws a Conflict if the inputs disagree on a letter.
std::optional<EinsumSizes> einsumSizes(const SymbolicNode& node);

} // namespace graft
