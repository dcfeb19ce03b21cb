#include "core/quantize/arithmetic/block_packing.h"

namespace graft {
namespace {

/// `codeAt` gives the signed or unsigned code for a row and a place in it.
template <class CodeAt>
Bytes packRows(std::size_t rows, std::size_t length, const WeightGrid& grid, int bits, CodeAt codeAt) {
    const int offset = grid.hasZeroPoint ? 0 : 1 << (bits - 1);
    const std::size_t bytesPerRow = (length * bits + 7) / 8;
    std::string bytes(rows * bytesPerRow, '\0');
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t place = 0; place < length; ++place) {
            const std::size_t bit = place * bits;
            char& byte = bytes[row * bytesPerRow + bit / 8];
            byte = static_cast<char>(byte | ((codeAt(row, place) + offset) << (bit % 8)));
        }
    }
    return Bytes(std::move(bytes));
}

} // namespace

Tensor packedCodes(const RoundedWeight& weight, const WeightGrid& grid, int bits) {
    const std::size_t blocks = grid.blocksIn(weight.columns);
    const auto codeAt = [&](std::size_t row, std::size_t column) {
        if (column >= weight.columns)
            return weight.zeroPoints[row * blocks + blocks - 1];
        return weight.codes[row * weight.columns + column];
    };
    const Dims dims{static_cast<std::int64_t>(weight.rows), static_cast<std::int64_t>(blocks),
                    static_cast<std::int64_t>(grid.blockSize * bits / 8)};
    return {dtype::uint8, dims, packRows(weight.rows, blocks * grid.blockSize, grid, bits, codeAt)};
}

Tensor packedZeroPoints(const RoundedWeight& weight, const WeightGrid& grid, int bits) {
    const std::size_t blocks = grid.blocksIn(weight.columns);
    const auto codeAt = [&](std::size_t row, std::size_t block) { return weight.zeroPoints[row * blocks + block]; };
    const Dims dims{static_cast<std::int64_t>(weight.rows), static_cast<std::int64_t>((blocks * bits + 7) / 8)};
    return {dtype::uint8, dims, packRows(weight.rows, blocks, grid, bits, codeAt)};
}

} // namespace graft
