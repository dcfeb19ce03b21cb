#pragma once

#include <span>
#include <vector>

namespace graft {

/// The means and the products of the inputs that a layer's weight is multiplied with, which tell what an error in that
/// weight does to the output. Products are kept only within bands of neighboring columns, so that time and memory grow
/// with the number of columns and not with its square.
class InputMoments {
public:
    struct Band {
        std::size_t first = 0;
        std::size_t width = 0;
        /// The sums of the products, column after column. Only the lower triangle is filled in.
        std::vector<float> products;
    };

    /// No band is wider than `maxWidth`, or reaches across two of the equally wide groups.
    InputMoments(std::size_t columns, std::size_t groups, std::size_t maxWidth);

    /// Each row has a number for each column. What is not finite counts as zero.
    void addRows(std::vector<float> rows);

    std::size_t rowCount() const { return m_rowCount; }
    double mean(std::size_t column) const { return m_sums[column] / static_cast<double>(m_rowCount); }
    const std::vector<Band>& bands() const { return m_bands; }

private:
    std::vector<Band> m_bands;
    std::vector<double> m_sums;
    std::size_t m_rowCount = 0;
};

} // namespace graft
