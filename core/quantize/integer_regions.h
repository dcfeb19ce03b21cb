#pragma once

#include "core/infer/shapes.h"
#include "core/quantize/quantize_options.h"

#include <set>

namespace graft {

/// Which activations are quantized with fixed ranges, for some layers to be static. A runtime makes an integer kernel
/// of a node only if its inputs and its output are, so the ops between two such layers are taken in too.
struct IntegerRegions {
    /// These are quantized where they are made, and all their users read the result.
    std::set<ValueId> made;
    /// These read a quantized copy of a value, whose other users keep the float.
    std::set<Use> readers;
    /// Of a value that is only moved or picked from another: that one, whose range it must share.
    std::map<ValueId, ValueId> sameRangeAs;

    IntegerRegions(const Model& model, const Shapes& shapes, std::span<const Layer> layers, const Forms& forms,
                   const QuantizeOptions& options);

    /// Those that need a range. With fewer static layers they are a part of these.
    std::set<ValueId> values(const Model& model) const;
    ValueId rangeSourceOf(ValueId id) const { return sameRangeAs.contains(id) ? sameRangeAs.at(id) : id; }
};

} // namespace graft
