#pragma once

#include "core/base/progress.h"
#include "core/tensor/integer_range.h"

#include <cmath>

namespace graft {

/// A tensor as planes of rows and columns, whatever its own axes are.
struct Planes {
    std::size_t count = 1;
    std::size_t rows = 1;
    std::size_t columns = 1;
    /// The planes are the last axis, as the channels of an NHWC image are.
    bool areLast = false;
};

/// Planes with few enough cells to draw. Each cell stands for a block of elements.
struct Reduced {
    /// NaN or Inf shows in `mean` if the block has any, so that none gets lost in a picture.
    struct Cell {
        float mean = 0;
        float lowest = INFINITY;
        float highest = -INFINITY;
    };

    Planes planes;
    std::size_t blockRows = 1;
    std::size_t blockColumns = 1;
    std::vector<Cell> cells;

    const Cell& at(std::size_t plane, std::size_t row, std::size_t column) const {
        return cells[(plane * planes.rows + row) * planes.columns + column];
    }
};

/// Of the first elements of a real tensor, as many as `planes` has, and of no more planes than `most` has.
/// With the tensor's `integers`, the cells hold offsets into those, so that large integers stay apart.
Reduced reduced(const Tensor& tensor, const Planes& planes, const Planes& most, const Progress& progress = {},
                const std::optional<IntegerRange>& integers = {});

} // namespace graft
