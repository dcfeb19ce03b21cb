#include "core/compare/discrepancy.h"

#include "core/tensor/numbers.h"
#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"

#include <Eigen/Core>

namespace graft {

namespace {

bool isFloat(const Tensor& tensor) {
    return elementType(tensor.type).kind == ElementType::Kind::Float;
}

/// Over all tensors of a value.
class Sums {
public:
    Sums(const Tolerance& tolerance, const Progress& progress) : m_tolerance(tolerance), m_progress(progress) {}

    void add(const Datum& reference, const Datum& got) {
        const Tensor& a = reference.tensor;
        const Tensor& b = got.tensor;
        const bool areReal = elementType(a.type).isReal() && elementType(b.type).isReal();
        if (reference.kind != got.kind || reference.items.size() != got.items.size() || a.dims != b.dims ||
            (a.type != b.type && !areReal)) {
            m_result.hasOtherShape = true;
            return mismatch(formatted("{} where there was {}", describe(got), describe(reference)));
        }
        for (const auto& [first, second] : std::views::zip(reference.items, got.items))
            add(first, second);
        const bool areEqual = a.type == b.type && a.bytes.view() == b.bytes.view() && a.strings == b.strings;
        if (reference.kind != Datum::Kind::Tensor || (areEqual && !m_isPart))
            return;
        const double before = m_result.error;
        if (areReal)
            addNumbers(a, b);
        if (!areEqual && a.type == b.type && elementType(a.type).isInteger() && elementType(a.type).bits == 64)
            measureExactly(a, b, before);
        else if (!areEqual && a.type == b.type && !isFloat(a) && m_result.error == 0)
            mismatch("other elements");
    }

    Discrepancy of(const Datum& reference, const Datum& got) {
        m_isPart = !reference.items.empty();
        add(reference, got);
        if (m_result.mismatch.empty() && m_noise > 0) {
            m_result.cosine = m_signal * m_other > 0 ? m_product / std::sqrt(m_signal) / std::sqrt(m_other) : 0;
            m_result.sqnr = 10 * std::log10(m_signal / m_noise);
        }
        if (m_tolerance.ofLargest && m_result.error > m_tolerance.absolute + m_tolerance.relative * m_largest)
            m_result.isBeyondTolerance = true;
        return m_result;
    }

private:
    void mismatch(std::string text) { m_result.takeWorst({INFINITY, 0, -INFINITY, true, std::move(text)}); }

    void addNumbers(const Tensor& a, const Tensor& b) {
        Eigen::ArrayXd x;
        Eigen::ArrayXd y;
        forEachPiece(
            a,
            [&](std::size_t first, std::span<const double> piece) {
                x = Eigen::Map<const Eigen::ArrayXd>(piece.data(), std::ssize(piece));
                y.resize(x.size());
                readNumbers(b, first, {y.data(), piece.size()});
                if (!x.allFinite() || !y.allFinite() || isMaskFill(x.minCoeff()) || x.minCoeff() < -65504)
                    setAsideNonNumbers(x, y);
                const Eigen::ArrayXd errors = (x - y).abs();
                m_result.error = std::max(m_result.error, errors.maxCoeff());
                m_largest = std::max(m_largest, x.abs().maxCoeff());
                m_signal += x.square().sum();
                m_other += y.square().sum();
                m_product += (x * y).sum();
                m_noise += errors.square().sum();
                if (!isFloat(a) && !isFloat(b)
                        ? errors.maxCoeff() > 0
                        : !m_tolerance.ofLargest &&
                              (errors > m_tolerance.absolute + m_tolerance.relative * x.abs()).any())
                    m_result.isBeyondTolerance = true;
            },
            m_progress);
    }

    /// Doubles cannot tell large integers apart.
    void measureExactly(const Tensor& a, const Tensor& b, double errorBefore) {
        const std::uint64_t sign = a.type == dtype::int64 ? std::uint64_t{1} << 63 : 0;
        std::uint64_t largest = 0;
        for (std::size_t i = 0, count = a.count(); i < count; ++i) {
            const auto [low, high] = std::minmax({a.bitsAt(i) ^ sign, b.bitsAt(i) ^ sign});
            largest = std::max(largest, high - low);
        }
        m_result.error = std::max(errorBefore, static_cast<double>(largest));
        m_result.isBeyondTolerance = true;
        m_noise = std::max(m_noise, std::pow(static_cast<double>(largest), 2));
    }

    void setAsideNonNumbers(Eigen::ArrayXd& x, Eigen::ArrayXd& y) {
        for (Eigen::Index i = 0; i < x.size(); ++i) {
            const bool areMasks = isMaskFill(x[i]) && isMaskFill(y[i]);
            if (std::isfinite(x[i]) && std::isfinite(y[i]) && !areMasks)
                continue;
            const bool areAlike = areMasks || x[i] == y[i] || (std::isnan(x[i]) && std::isnan(y[i]));
            if (!areAlike && m_result.mismatch.empty())
                mismatch(formatted("{} where there was {}", briefNumber(y[i]), briefNumber(x[i])));
            x[i] = y[i] = 0;
        }
    }

    const Tolerance& m_tolerance;
    const Progress& m_progress;
    Discrepancy m_result;
    /// Equal tensors of a sequence still count towards its signal.
    bool m_isPart = false;
    double m_largest = 0;
    double m_signal = 0;
    double m_other = 0;
    double m_product = 0;
    double m_noise = 0;
};

} // namespace

void Discrepancy::takeWorst(const Discrepancy& other) {
    error = std::max(error, other.error);
    cosine = std::min(cosine, other.cosine);
    sqnr = std::min(sqnr, other.sqnr);
    isBeyondTolerance = isBeyondTolerance || other.isBeyondTolerance;
    hasOtherShape = hasOtherShape || other.hasOtherShape;
    if (mismatch.empty())
        mismatch = other.mismatch;
}

Discrepancy discrepancyOf(const Datum& reference, const Datum& got, const Tolerance& tolerance,
                          const Progress& progress) {
    return Sums(tolerance, progress).of(reference, got);
}

void Agreement::add(const Tensor& reference, const Tensor& got) {
    const TableShape table(reference.dims);
    if (!isFloat(reference) || !isFloat(got) || reference.dims != got.dims || table.columns < 2)
        return;
    std::vector<double> scores(table.columns);
    const auto best = [&](const Tensor& tensor, std::size_t row) {
        readNumbers(tensor, row * table.columns, scores);
        return std::ranges::max_element(scores) - scores.begin();
    };
    for (std::size_t row = 0; row < table.rows; ++row)
        agreeing += best(reference, row) == best(got, row) ? 1 : 0;
    rows += table.rows;
}

} // namespace graft
