#pragma once

#include "core/model/tensor.h"

namespace graft {

/// The integers from the least to the largest element of a tensor.
///
/// A double cannot tell 64-bit integers apart beyond 2^53. Their offsets from the least element always fit a uint64, so
/// whatever must be exact is worked out on those.
class IntegerRange {
public:
    /// Of just that element of an integer or bool tensor.
    IntegerRange(const Tensor& tensor, std::size_t element);

    /// Widens the range to hold that element.
    void include(const Tensor& tensor, std::size_t element);
    /// The offset of the largest element.
    std::uint64_t span() const { return m_highest - m_lowest; }
    /// Of an element that lies in the range.
    std::uint64_t offsetOf(const Tensor& tensor, std::size_t element) const {
        return keyOf(tensor, element) - m_lowest;
    }
    /// All digits of the integer at an offset.
    std::string textAt(std::uint64_t offset) const;
    /// The same for an offset with some tenths added, from 0 to 9: "-2.5".
    std::string textAt(std::uint64_t offset, unsigned tenths) const;

private:
    /// An unsigned number that has the order and the distances of the elements.
    std::uint64_t keyOf(const Tensor& tensor, std::size_t element) const;

    bool m_isSigned = false;
    int m_bits = 0;
    std::uint64_t m_lowest = 0;
    std::uint64_t m_highest = 0;
};

} // namespace graft
