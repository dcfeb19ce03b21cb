#include "core/tensor/integer_range.h"

#include "core/base/format.h"

namespace graft {
namespace {

/// The key of a signed zero.
constexpr std::uint64_t signBit = std::uint64_t{1} << 63;

} // namespace

IntegerRange::IntegerRange(const Tensor& tensor, std::size_t element)
    : m_isSigned(elementType(tensor.type).kind == ElementType::Kind::Signed),
      m_bits(elementType(tensor.type).bits),
      m_lowest(keyOf(tensor, element)),
      m_highest(m_lowest) {}

std::uint64_t IntegerRange::keyOf(const Tensor& tensor, std::size_t element) const {
    const std::uint64_t bits = tensor.bitsAt(element);
    return m_isSigned ? static_cast<std::uint64_t>(signExtended(bits, m_bits)) ^ signBit : bits;
}

void IntegerRange::include(const Tensor& tensor, std::size_t element) {
    const std::uint64_t key = keyOf(tensor, element);
    m_lowest = std::min(m_lowest, key);
    m_highest = std::max(m_highest, key);
}

std::string IntegerRange::textAt(std::uint64_t offset) const {
    const std::uint64_t key = m_lowest + offset;
    return m_isSigned ? std::to_string(static_cast<std::int64_t>(key ^ signBit)) : std::to_string(key);
}

std::string IntegerRange::textAt(std::uint64_t offset, unsigned tenths) const {
    if (tenths == 0)
        return textAt(offset);
    const std::uint64_t key = m_lowest + offset;
    const bool isNegative = m_isSigned && key < signBit;
    if (isNegative)
        return formatted("-{}.{}", signBit - key - 1, 10 - tenths);
    return formatted("{}.{}", textAt(offset), tenths);
}

} // namespace graft
