#pragma once

#include "core/model/tensor.h"

namespace graft {

/// A part of a tensor, as NumPy's indexing picks it.
class Slice {
public:
    Slice() = default;
    /// `text` is as between NumPy's brackets: "0, :, 2:10, ::-1" or "..., 3". Blank is all. Throws if it does not fit.
    Slice(const Dims& dims, std::string_view text);

    /// An axis with a single index stays, with size 1, so that axes keep their numbers.
    const Dims& dims() const { return m_sizes; }
    bool isAll() const;
    Tensor of(const Tensor& tensor) const;
    /// The same, as NumPy shapes it: without the axes that have a single index.
    Dims numpyDims() const;
    /// Where an element of the part, counted in order, lies in the whole tensor.
    Dims indexOf(std::size_t element) const;

private:
    void addAxis(std::string_view text);

    Dims m_whole;
    Dims m_starts;
    Dims m_steps;
    Dims m_sizes;
    std::vector<bool> m_isSingle;
};

/// "[0, 3, 12]".
std::string indexText(const Dims& index);

/// A tensor as a table: its last axis that is longer than 1 runs across, and all others run down.
struct TableShape {
    explicit TableShape(const Dims& dims = {0});

    std::size_t rows = 0;
    std::size_t columns = 0;
    /// The rank if there is no such axis.
    std::size_t across = 0;
};

/// With one row of the table a line. Texts are quoted where they must be, and one that a spreadsheet would take for a
/// formula gets an apostrophe in front.
void writeCsv(const Tensor& tensor, char separator, const std::function<void(std::string_view)>& write);
std::string csvField(std::string_view text, char separator = ',');

} // namespace graft
