#include "core/quantize/arithmetic/input_moments.h"

#include <Eigen/Core>

namespace graft {

InputMoments::InputMoments(std::size_t columns, std::size_t groups, std::size_t maxWidth) : m_sums(columns) {
    const std::size_t groupWidth = columns / groups;
    const std::size_t bandsPerGroup = (groupWidth + maxWidth - 1) / maxWidth;
    for (std::size_t group = 0; group < groups; ++group) {
        for (std::size_t band = 0; band < bandsPerGroup; ++band) {
            const std::size_t first = groupWidth * band / bandsPerGroup;
            const std::size_t end = groupWidth * (band + 1) / bandsPerGroup;
            m_bands.push_back({group * groupWidth + first, end - first});
        }
    }
}

void InputMoments::addRows(std::vector<float> rows) {
    const auto columns = std::ssize(m_sums);
    // Here each of the caller's rows is a column.
    Eigen::Map<Eigen::MatrixXf> inputs(rows.data(), columns, std::ssize(rows) / columns);
    if (inputs.cols() == 0)
        return;
    if (!inputs.allFinite())
        inputs = inputs.array().isFinite().select(inputs, 0.0F);
    m_rowCount += inputs.cols();
    Eigen::Map<Eigen::VectorXd>(m_sums.data(), columns) += inputs.rowwise().sum().cast<double>();
    for (Band& band : m_bands) {
        const auto width = static_cast<Eigen::Index>(band.width);
        band.products.resize(band.width * band.width);
        Eigen::Map<Eigen::MatrixXf> products(band.products.data(), width, width);
        products.selfadjointView<Eigen::Lower>().rankUpdate(
            inputs.middleRows(static_cast<Eigen::Index>(band.first), width));
    }
}

} // namespace graft
