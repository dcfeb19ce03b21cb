#pragma once

#include "core/model/model.h"
#include "core/model/tensor.h"

namespace graft {

/// A node of the main graph that reads a fixed weight, which can be quantized.
struct Layer {
    enum class Kind : std::uint8_t {
        Convolution,
        /// A MatMul or a Gemm.
        Product,
        /// A Gather of rows, as for an embedding.
        Table,
    };

    Kind kind = Kind::Product;
    NodeId node;
    ValueId input;
    /// The constant itself, behind any Transpose.
    ValueId weight;
    int type = dtype::float32;
    /// Whatever its layout, the weight is read as a row for each output and a column for each input.
    std::size_t rows = 0;
    std::size_t columns = 0;
    bool isStoredByColumn = false;
    /// Whether the node takes it so, after any Transpose.
    bool isTakenByColumn = false;
    /// Of a convolution: its groups, and the columns for each input channel.
    std::size_t groups = 1;
    std::size_t taps = 1;

    std::size_t weightCount() const { return rows * columns; }
    /// Layers with the same one share their quantized weight.
    auto weightKey() const { return std::tuple(weight, kind, isStoredByColumn, isTakenByColumn, groups); }
};

/// In file order.
std::vector<Layer> findLayers(const Model& model);

/// `count` rows from `first` on. It reads no more of the file than that. Throws if one is not finite.
std::vector<float> readRows(const Model& model, const Layer& layer, std::size_t first, std::size_t count);
/// All rows, in pieces of a bounded size.
void forEachPieceOfRows(const Model& model, const Layer& layer,
                        const std::function<void(std::span<const float>)>& visit);
/// Whether the two have the same rows, as the embedding and the last layer of many language models do.
bool haveEqualWeights(const Model& model, const Layer& a, const Layer& b);

/// The same numbers column after column.
template <class Number>
std::vector<Number> transposed(std::span<const Number> numbers, std::size_t rows) {
    constexpr std::size_t tile = 64;
    const std::size_t columns = numbers.size() / rows;
    std::vector<Number> result(numbers.size());
    for (std::size_t firstRow = 0; firstRow < rows; firstRow += tile)
        for (std::size_t column = 0; column < columns; ++column)
            for (std::size_t row = firstRow; row < std::min(firstRow + tile, rows); ++row)
                result[column * rows + row] = numbers[row * columns + column];
    return result;
}

} // namespace graft
