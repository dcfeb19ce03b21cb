#include "core/judge/discrepancy.h"

#include "core/base/text.h"
#include "core/tensor/numbers.h"
#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"

#include <Eigen/Core>

namespace graft {

namespace {

bool isFloat(const Tensor& tensor) {
    return elementType(tensor.type).kind == ElementType::Kind::Float;
}

Eigen::Map<const Eigen::ArrayXd> arrayOf(std::span<const double> numbers) {
    return {numbers.data(), std::ssize(numbers)};
}

/// The largest finite element, leaving out outliers: elements from 512 up that lie over 16 times above all the others.
double scaleOf(const Tensor& tensor, const Progress& progress) {
    constexpr double minOutlier = 512;
    constexpr double gap = 16;
    // The largest element of each power of two. All that are too small to matter share the first.
    constexpr int minExponent = 4;
    std::map<int, double> largestByExponent{{minExponent, 0}};
    double& largestOfSmall = largestByExponent[minExponent];
    const auto visit = [&](std::size_t, std::span<const double> piece) {
        if (const double largest = arrayOf(piece).abs().maxCoeff<Eigen::PropagateNaN>(); largest < minOutlier / gap) {
            largestOfSmall = std::max(largestOfSmall, largest);
            return;
        }
        for (const double number : piece) {
            const double size = std::abs(number);
            if (!std::isfinite(size))
                continue;
            double& largest = size < minOutlier / gap ? largestOfSmall : largestByExponent[std::ilogb(size)];
            largest = std::max(largest, size);
        }
    };
    forEachPiece(tensor, visit, progress);

    double scale = 0;
    for (const double largest : largestByExponent | std::views::values) {
        if (largest >= minOutlier && largest > gap * scale)
            break;
        scale = largest;
    }
    return scale;
}

/// Whether both are what a mask writes, in float32 or as it has become in float16.
bool areMaskFills(double x, double y) {
    const auto [lower, higher] = std::minmax(x, y);
    const bool isLowestHalf = higher >= -65504 && higher <= -60000;
    return higher <= -1e30 || (lower <= -1e8 && isLowestHalf) || (higher <= -1e8 && std::isinf(lower));
}

/// Over all tensors of a value.
class Sums {
public:
    Sums(const Tolerance& tolerance, const Progress& progress) : m_tolerance(tolerance), m_progress(progress) {}

    Discrepancy of(const Datum& reference, const Datum& got) {
        m_isPart = !reference.items.empty();
        add(reference, got);
        if (m_result.mismatch.empty() && m_noise > 0) {
            m_result.cosine = m_signal * m_other > 0 ? m_product / std::sqrt(m_signal) / std::sqrt(m_other) : 0;
            m_result.sqnr = 10 * std::log10(m_signal / m_noise);
        }
        if (m_noise > 0) {
            // The factor is 2 where the root mean square of the error just meets the relative tolerance.
            const double factor = 2 * m_tolerance.relative * std::sqrt(m_signal / m_noise);
            m_shareOfFloats /= factor > 1 ? std::min(factor, m_tolerance.peakFactor) : 1;
        }
        m_result.shareOfTolerance = m_shareOfFloats;
        m_result.isBeyondTolerance = m_result.isBeyondTolerance || m_shareOfFloats > 1;
        return m_result;
    }

private:
    void add(const Datum& reference, const Datum& got) {
        const Tensor& a = reference.tensor;
        const Tensor& b = got.tensor;
        const bool areReal = elementType(a.type).isReal() && elementType(b.type).isReal();
        if (reference.kind != got.kind || reference.items.size() != got.items.size() || a.dims != b.dims ||
            (a.type != b.type && !areReal)) {
            m_result.hasOtherShape = true;
            mismatch(formatted("{} where there was {}", describe(got), describe(reference)));
            return;
        }
        for (const auto& [first, second] : std::views::zip(reference.items, got.items))
            add(first, second);
        if (reference.kind != Datum::Kind::Tensor)
            return;

        const bool areEqual = a.type == b.type && a.bytes.view() == b.bytes.view() && a.strings == b.strings;
        m_result.compared += a.count();
        if (areEqual && !m_isPart) {
            m_result.compared -= isFloat(a) ? statisticsOf(a, m_progress).nans : 0;
            return;
        }
        const double before = m_result.error;
        if (areReal)
            addNumbers(a, b);
        if (!areEqual && a.type == b.type && elementType(a.type).isInteger() && elementType(a.type).bits == 64)
            measureExactly(a, b, before);
        else if (!areEqual && a.type == b.type && !isFloat(a) && m_result.error == 0)
            mismatch("other elements");
    }

    void mismatch(std::string text) {
        m_result.takeWorst({.error = INFINITY,
                            .cosine = 0,
                            .sqnr = -INFINITY,
                            .isBeyondTolerance = true,
                            .mismatch = std::move(text),
                            .relativeError = INFINITY});
    }

    Eigen::ArrayXd allowanceFor(const Eigen::ArrayXd& x, double scale) const {
        return m_tolerance.absolute + m_tolerance.relative * x.abs().max(m_tolerance.ofLargest ? scale : 0);
    }

    void addNumbers(const Tensor& a, const Tensor& b) {
        const double scale = scaleOf(a, m_progress);
        m_result.scale = std::max(m_result.scale, scale);
        const bool mustBeEqual = !isFloat(a) && !isFloat(b);
        Eigen::ArrayXd x;
        Eigen::ArrayXd y;
        const auto addPiece = [&](std::size_t first, std::span<const double> piece) {
            x = arrayOf(piece);
            y.resize(x.size());
            readNumbers(b, first, {y.data(), piece.size()});
            if (!x.allFinite() || !y.allFinite() || (!mustBeEqual && x.minCoeff() < -scale))
                setAsideMasksAndNonNumbers(x, y, scale);
            const Eigen::ArrayXd errors = (x - y).abs();
            const double least = std::max(scale, std::numeric_limits<double>::min());
            m_result.error = std::max(m_result.error, errors.maxCoeff());
            m_result.relativeError = std::max(m_result.relativeError, (errors / x.abs().max(least)).maxCoeff());
            m_signal += x.square().sum();
            m_other += y.square().sum();
            m_product += (x * y).sum();
            m_noise += errors.square().sum();
            if (mustBeEqual && isIndexType(a.type))
                m_result.otherIndices += (errors > 0).count();
            const double share = (errors / allowanceFor(x, scale).max(std::numeric_limits<double>::min())).maxCoeff();
            if (!mustBeEqual)
                m_shareOfFloats = std::max(m_shareOfFloats, share);
            else if ((errors > 0).any())
                m_result.isBeyondTolerance = true;
        };
        forEachPiece(a, addPiece, m_progress);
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

    /// Sets to zero what would drown the other elements in the figures.
    void setAsideMasksAndNonNumbers(Eigen::ArrayXd& x, Eigen::ArrayXd& y, double scale) {
        const Eigen::ArrayXd allowance = allowanceFor(x, scale);
        for (Eigen::Index i = 0; i < x.size(); ++i) {
            const bool areNumbers = std::isfinite(x[i]) && std::isfinite(y[i]);
            const bool isSameOutlier =
                areNumbers && scale > 0 && x[i] < -scale && std::abs(x[i] - y[i]) <= allowance[i];
            const bool areNan = std::isnan(x[i]) && std::isnan(y[i]);
            const bool areMasks = !std::isnan(x[i]) && !std::isnan(y[i]) && (isSameOutlier || areMaskFills(x[i], y[i]));
            if (areNumbers && !areMasks)
                continue;
            if (!areMasks && !areNan && x[i] != y[i] && m_result.mismatch.empty())
                mismatch(formatted("{} where there was {}", briefNumber(y[i]), briefNumber(x[i])));
            m_result.compared -= areNan ? 1 : 0;
            x[i] = y[i] = 0;
        }
    }

    const Tolerance& m_tolerance;
    const Progress& m_progress;
    Discrepancy m_result;
    /// Equal tensors of a sequence still count towards its signal.
    bool m_isPart = false;
    /// The largest error of a float, as a share of what its element is allowed.
    double m_shareOfFloats = 0;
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
    relativeError = std::max(relativeError, other.relativeError);
    shareOfTolerance = std::max(shareOfTolerance, other.shareOfTolerance);
    scale = std::max(scale, other.scale);
    compared = std::max(compared, other.compared);
    otherIndices = std::max(otherIndices, other.otherIndices);
    if (mismatch.empty())
        mismatch = other.mismatch;
}

Discrepancy discrepancyOf(const Datum& reference, const Datum& got, const Tolerance& tolerance,
                          const Progress& progress) {
    return Sums(tolerance, progress).of(reference, got);
}

std::string differenceText(const Discrepancy& found) {
    if (!found.mismatch.empty())
        return "has " + found.mismatch;
    if (found.otherIndices > 0)
        return formatted("differs in {} of {}", found.otherIndices, counted(found.compared, "element"));
    return formatted("differs by up to {}, where its scale is {}", briefNumber(found.error), briefNumber(found.scale));
}

std::string differenceOf(const Datum& expected, const Datum& got, const Tolerance& tolerance) {
    if (describe(expected) != describe(got))
        return formatted("was {} and is {}", describe(expected), describe(got));
    const Discrepancy found = discrepancyOf(expected, got, tolerance);
    return found.isBeyondTolerance ? differenceText(found) : "";
}

bool isIndexType(int type) {
    return type == dtype::boolean || (elementType(type).isInteger() && elementType(type).bits >= 32);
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
