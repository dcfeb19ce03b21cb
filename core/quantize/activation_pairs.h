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
          m_type(dialect == Dialect::TensorRt ? dtype::int8 : dtype::uint8),
          m_isForCpu(dialect == Dialect::Cpu) {}

    const ActivationGrid& gridOf(ValueId id) const { return m_grids.at(m_regions.rangeSourceOf(id)); }
    void write(Transaction& transaction) const;

private:
    /// Returns the output of the pair, which is `result` if that is set.
    ValueId addPair(Transaction& transaction, ValueId source, const ActivationGrid& grid, ValueId result) const;

    IntegerRegions m_regions;
    const std::map<ValueId, ActivationGrid>& m_grids;
    int m_type;
    bool m_isForCpu;
};

/// A runtime makes an integer kernel of whatever stands between two pairs, and quantizes a float weight for that by
/// itself, coarsely. This puts a Sum of one input, which changes nothing, in front of each node that must stay float.
void shieldFloatNodes(Transaction& transaction, const std::unordered_set<NodeId>& kept);

} // namespace graft
