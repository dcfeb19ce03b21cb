#include "core/quantize/arithmetic/weight_rounding.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <numeric>

namespace graft {

using Eigen::Index;

/// The Cholesky factor of one band of the moments.
struct WeightRounder::Factor {
    /// The columns among all inputs, the least important first.
    std::vector<std::size_t> order;
    Eigen::MatrixXf lower;

    Factor(const InputMoments::Band& band, std::size_t rowCount) : order(band.width) {
        const auto width = static_cast<Index>(band.width);
        const Eigen::Map<const Eigen::MatrixXf> sums(band.products.data(), width, width);
        std::ranges::iota(order, 0);
        std::ranges::stable_sort(order, {}, [&sums](std::size_t column) { return sums(column, column); });
        Eigen::MatrixXf products(width, width);
        for (Index column = 0; column < width; ++column) {
            for (Index row = 0; row < width; ++row) {
                const auto [low, high] = std::minmax(order[row], order[column]);
                products(row, column) = sums(high, low) / static_cast<float>(rowCount);
            }
        }
        // Few rows show correlations that are not there, so the fewer they are, the more weight the diagonal gets.
        const float doubt = 0.01F + 0.5F * static_cast<float>(band.width) / static_cast<float>(rowCount);
        const float floor = std::max(0.001F * products.diagonal().mean(), 1e-20F);
        products.diagonal().array() = products.diagonal().array() * (1 + doubt) + floor;
        const Eigen::LLT<Eigen::MatrixXf> cholesky(products);
        lower = cholesky.matrixL();
        if (cholesky.info() != Eigen::Success || !lower.allFinite())
            lower = Eigen::MatrixXf::Identity(width, width);
        for (std::size_t& column : order)
            column += band.first;
    }
};

/// Some rows of one group. Its arrays go column after column, so that each step works on all rows at once.
class WeightRounder::Slab {
public:
    Slab(WeightRounder& rounder, std::span<const float> weights)
        : m_rounder(rounder),
          m_grid(rounder.m_grid),
          m_columns(static_cast<Index>(rounder.m_result.columns)),
          m_rows(std::ssize(weights) / m_columns),
          m_firstInput(rounder.m_doneRows / rounder.m_rowsPerGroup * m_columns),
          m_blockSize(m_grid.blockSize == 0 ? m_columns : static_cast<Index>(m_grid.blockSize)),
          m_weights(Eigen::Map<const Eigen::ArrayXXf>(weights.data(), m_columns, m_rows).transpose()),
          m_codes(m_rows, m_columns),
          m_scales(m_rows, m_grid.blocksIn(m_columns)),
          m_zeroPoints(m_rows, m_scales.cols()) {}

    void round(std::span<const float> minScales) {
        Eigen::ArrayXf bounds = Eigen::ArrayXf::Constant(m_rows, smallestScale);
        if (!minScales.empty())
            bounds = bounds.max(Eigen::Map<const Eigen::ArrayXf>(&minScales[m_rounder.m_doneRows], m_rows));
        for (Index block = 0; block < m_scales.cols(); ++block)
            chooseScales(block, bounds);
        if (m_rounder.m_factors.empty()) {
            for (Index column = 0; column < m_columns; ++column)
                m_rounder.m_result.noise += roundColumn(column, m_weights.col(column)).square().sum();
        } else {
            const std::size_t bandsPerGroup =
                m_rounder.m_factors.size() * m_rounder.m_rowsPerGroup / m_rounder.m_result.rows;
            const std::size_t firstBand = m_firstInput / m_columns * bandsPerGroup;
            for (const Factor& factor : std::span(m_rounder.m_factors).subspan(firstBand, bandsPerGroup))
                roundBand(factor);
        }
        handOver();
    }

private:
    /// For a block of zeros. It is far enough from float32's end for products of scales.
    static constexpr float smallestScale = 1e-15F;

    float importanceOf(Index column) const {
        return m_rounder.m_importance.empty() ? 1 : m_rounder.m_importance[m_firstInput + column];
    }

    /// With few levels it pays to clip the largest weights, so narrower ranges are tried too.
    void chooseScales(Index block, const Eigen::ArrayXf& bounds) {
        const Index first = block * m_blockSize;
        const auto weights = m_weights.middleCols(first, std::min(m_blockSize, m_columns - first));
        if (!m_grid.hasZeroPoint) {
            m_scales.col(block) = (weights.abs().rowwise().maxCoeff() / static_cast<float>(m_grid.highest)).max(bounds);
            m_zeroPoints.col(block) = 0;
            return;
        }
        const Eigen::ArrayXf low = weights.rowwise().minCoeff().min(0.0F);
        const Eigen::ArrayXf high = weights.rowwise().maxCoeff().max(0.0F);
        const auto lowest = static_cast<float>(m_grid.lowest);
        const auto highest = static_cast<float>(m_grid.highest);
        Eigen::ArrayXf leastError = Eigen::ArrayXf::Constant(m_rows, INFINITY);
        for (const float share : {1.0F, 0.97F, 0.94F, 0.91F, 0.87F, 0.82F}) {
            const Eigen::ArrayXf scales = ((high - low) * share / (highest - lowest)).max(bounds);
            const Eigen::ArrayXf zeroPoints = (lowest - low * share / scales).rint().max(lowest).min(highest);
            const Eigen::ArrayXf inverses = scales.inverse();
            Eigen::ArrayXf error = Eigen::ArrayXf::Zero(m_rows);
            for (Index column = 0; column < weights.cols(); ++column) {
                const auto steps = (weights.col(column) * inverses).rint();
                const auto clipped = steps.max(lowest - zeroPoints).min(highest - zeroPoints);
                error += importanceOf(first + column) * (clipped * scales - weights.col(column)).square();
            }
            for (Index row = 0; row < m_rows; ++row) {
                if (share < 1 && !(error[row] < leastError[row]))
                    continue;
                leastError[row] = error[row];
                m_scales(row, block) = scales[row];
                m_zeroPoints(row, block) = zeroPoints[row];
            }
        }
    }

    /// Gives the column the codes that come nearest to `wanted`. Returns what the weights have lost.
    Eigen::ArrayXf roundColumn(Index column, const Eigen::ArrayXf& wanted) {
        const auto scales = m_scales.col(column / m_blockSize);
        const auto zeroPoints = m_zeroPoints.col(column / m_blockSize);
        m_codes.col(column) = ((wanted / scales).rint() + zeroPoints)
                                  .max(static_cast<float>(m_grid.lowest))
                                  .min(static_cast<float>(m_grid.highest));
        return m_weights.col(column) - (m_codes.col(column) - zeroPoints) * scales;
    }

    /// The most important column comes first. Panels make most of the work one product of matrices.
    void roundBand(const Factor& factor) {
        constexpr Index panelWidth = 32;
        const Index width = factor.lower.rows();
        Eigen::MatrixXf errors(m_rows, width);
        for (Index end = width; end > 0; end -= panelWidth) {
            const Index start = std::max<Index>(end - panelWidth, 0);
            const Eigen::MatrixXf fromEarlierPanels =
                errors.rightCols(width - end) * factor.lower.block(end, start, width - end, end - start);
            for (Index place = end - 1; place >= start; --place) {
                const Index done = end - place - 1;
                const Eigen::VectorXf owed =
                    fromEarlierPanels.col(place - start) +
                    errors.middleCols(place + 1, done) * factor.lower.col(place).segment(place + 1, done);
                const auto column = static_cast<Index>(factor.order[place] - m_firstInput);
                const float pivot = factor.lower(place, place);
                errors.col(place) = roundColumn(column, m_weights.col(column) + owed.array() / pivot);
                m_rounder.m_result.noise += (owed + pivot * errors.col(place)).squaredNorm();
            }
        }
    }

    void handOver() {
        RoundedWeight& result = m_rounder.m_result;
        Eigen::ArrayXf shifts = Eigen::ArrayXf::Zero(m_rows);
        for (Index column = 0; column < m_columns; ++column) {
            result.signal += importanceOf(column) * m_weights.col(column).square().sum();
            if (!m_rounder.m_moments)
                continue;
            const Index block = column / m_blockSize;
            const auto rounded = (m_codes.col(column) - m_zeroPoints.col(block)) * m_scales.col(block);
            shifts += (m_weights.col(column) - rounded) *
                      static_cast<float>(m_rounder.m_moments->mean(m_firstInput + column));
        }
        result.biasShifts.append_range(shifts);
        appendRows(result.codes, m_codes);
        appendRows(result.scales, m_scales);
        appendRows(result.zeroPoints, m_zeroPoints);
    }

    template <class Number>
    static void appendRows(std::vector<Number>& list, const Eigen::ArrayXXf& numbers) {
        using Rows = Eigen::Array<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
        const std::size_t oldSize = list.size();
        list.resize(oldSize + numbers.size());
        Eigen::Map<Rows>(&list[oldSize], numbers.rows(), numbers.cols()) = numbers.cast<Number>();
    }

    WeightRounder& m_rounder;
    const WeightGrid& m_grid;
    Index m_columns;
    Index m_rows;
    std::size_t m_firstInput;
    Index m_blockSize;
    Eigen::ArrayXXf m_weights;
    Eigen::ArrayXXf m_codes;
    Eigen::ArrayXXf m_scales;
    Eigen::ArrayXXf m_zeroPoints;
};

WeightRounder::WeightRounder(std::size_t rows, std::size_t columns, std::size_t groups, WeightGrid grid,
                             const InputMoments* moments)
    : m_grid(grid),
      m_rowsPerGroup(rows / groups),
      m_moments(moments && moments->rowCount() > 0 ? moments : nullptr),
      m_result{.rows = rows, .columns = columns} {
    m_result.codes.reserve(rows * columns);
    if (!m_moments)
        return;
    for (const InputMoments::Band& band : moments->bands()) {
        m_factors.emplace_back(band, moments->rowCount());
        for (std::size_t column = 0; column < band.width; ++column)
            m_importance.push_back(band.products[column * (band.width + 1)] / static_cast<float>(moments->rowCount()));
    }
}

WeightRounder::~WeightRounder() = default;

void WeightRounder::addRows(std::span<const float> weights, std::span<const float> minScales,
                            const Progress& progress) {
    // A slab of this many rows stays in the processor's cache. It is no power of two, which the cache handles badly.
    constexpr std::size_t slabRows = 248;
    while (!weights.empty()) {
        progress.check();
        const std::size_t leftInGroup = m_rowsPerGroup - m_doneRows % m_rowsPerGroup;
        const std::size_t rows = std::min({slabRows, leftInGroup, weights.size() / m_result.columns});
        Slab(*this, weights.first(rows * m_result.columns)).round(minScales);
        weights = weights.subspan(rows * m_result.columns);
        m_doneRows += rows;
    }
}

} // namespace graft
