#include "core/run/statistics.h"

#include "core/model/format.h"

#include <algorithm>
#include <cmath>

namespace graft {

Statistics statisticsOf(const Tensor& tensor) {
    Statistics statistics;
    const ElementType& type = elementType(tensor.type);
    if (!type.isReal())
        return statistics;
    // Beyond 2^53 doubles cannot tell integers apart.
    const auto isLess = [&](std::size_t a, double x, std::size_t b, double y) {
        if (x != y || type.bits < 64 || !type.isInteger())
            return x < y;
        return static_cast<std::int64_t>(tensor.bitsAt(a) - tensor.bitsAt(b)) < 0;
    };
    std::size_t finite = 0;
    std::size_t lowestAt = 0;
    std::size_t highestAt = 0;
    long double sum = 0;
    for (std::size_t i = 0, count = tensor.count(); i < count; ++i) {
        const double number = decodeElement(type, tensor.bitsAt(i));
        if (!std::isfinite(number)) {
            ++(std::isnan(number) ? statistics.nans : statistics.infinities);
            continue;
        }
        if (finite == 0 || isLess(i, number, lowestAt, statistics.lowest))
            std::tie(lowestAt, statistics.lowest) = std::pair(i, number);
        if (finite == 0 || isLess(highestAt, statistics.highest, i, number))
            std::tie(highestAt, statistics.highest) = std::pair(i, number);
        sum += number;
        ++finite;
    }
    if (finite > 0) {
        const bool isFloat = type.kind == ElementType::Kind::Float;
        statistics.min = isFloat ? briefNumber(statistics.lowest) : tensor.textAt(lowestAt);
        statistics.max = isFloat ? briefNumber(statistics.highest) : tensor.textAt(highestAt);
        statistics.mean = static_cast<double>(sum / static_cast<long double>(finite));
    }
    return statistics;
}

bool holdsNan(const Datum& datum) {
    if (datum.kind != Datum::Kind::Tensor)
        return std::ranges::any_of(datum.items, holdsNan);
    return elementType(datum.tensor.type).kind == ElementType::Kind::Float && statisticsOf(datum.tensor).nans > 0;
}

std::string briefNumber(double number) {
    return formatted("{:.5g}", number);
}

std::string statisticsText(const Statistics& statistics) {
    std::string text;
    if (statistics.hasRange())
        text = formatted("min {}  mean {}  max {}", statistics.min, briefNumber(statistics.mean), statistics.max);
    if (statistics.nans > 0)
        text += formatted("{}NaN {}", text.empty() ? "" : "  ", statistics.nans);
    if (statistics.infinities > 0)
        text += formatted("{}Inf {}", text.empty() ? "" : "  ", statistics.infinities);
    return text;
}

} // namespace graft
