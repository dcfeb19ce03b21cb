#pragma once

#include "core/compare/matching.h"
#include "core/model/tensor.h"

namespace graft {

/// The value of B that should hold the same numbers as one of A.
struct Counterpart {
    ValueId value;
    /// Else it was found by the wiring, and counts only where the shapes agree.
    bool isCertain = false;
};

using Counterparts = Table<ValueId, Counterpart>;

/// For inputs and computed values: by name, else by structure. Where only B quantises a value, its counterpart is what
/// the DequantizeLinear gives.
Counterparts counterpartsIn(const Model& a, const Model& b, const Matching& matching, bool byNameAlone);

/// For an input of the other model. What is no real number stays as it is.
Datum castTo(const Datum& datum, int type);

} // namespace graft
