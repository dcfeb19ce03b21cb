#pragma once

#include "core/model/transaction.h"
#include "core/quantize/arithmetic/value_histogram.h"
#include "core/quantize/integer_regions.h"

namespace graft {

/// The QuantizeLinear and DequantizeLinear around the activations of some regions.
class ActivationPairs {
public:
    ActivationPairs(IntegerRegions regions, const std::map<ValueId, ActivationGrid>& grids, Dialect dialect)
        : m_regions(std::move(regions)),
          m_grids(grids),
          m_type(dialect == Dialect::TensorRt ? dtype::int8 : dtype::uint8) {}

    const ActivationGrid& gridOf(ValueId id) const { return m_grids.at(m_regions.rangeSourceOf(id)); }
    void write(Transaction& transaction) const;

private:
    /// Returns the output of the pair, which is `result` if that is set.
    ValueId addPair(Transaction& transaction, ValueId source, const ActivationGrid& grid, ValueId result) const;

    IntegerRegions m_regions;
    const std::map<ValueId, ActivationGrid>& m_grids;
    int m_type;
};

/// ONNX Runtime quantizes a float layer that stands between two pairs by itself, and coarsely. This puts a Sum of one
/// input, which changes nothing, in front of each such layer.
void shieldFloatLayers(Transaction& transaction);

} // namespace graft
