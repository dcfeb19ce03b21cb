#include "core/tensor/number_text.h"

#include "core/base/format.h"

#include <cmath>

namespace graft {

std::string briefNumber(double number, int digits) {
    constexpr double largestInFull = 1e9;
    if (std::isnan(number))
        return "nan";
    const double size = std::abs(number);
    if (size < std::pow(10, digits - 1) || size >= largestInFull)
        return formatted("{:.{}g}", number, digits);
    // The decimal keeps a number that is not whole from reading as if it were.
    return formatted("{:.{}f}", number, number == std::floor(number) ? 0 : 1);
}

std::string briefFloat(double number, int type, int digits) {
    const bool isExactInteger = type == dtype::float64 && number == std::floor(number) && std::abs(number) <= 0x1p53;
    return isExactInteger ? formatted("{:.0f}", number) : briefNumber(number, digits);
}

std::string briefElement(const Tensor& tensor, std::size_t index) {
    if (elementType(tensor.type).kind == ElementType::Kind::Float)
        return briefFloat(tensor.numberAt(index), tensor.type);
    return tensor.textAt(index);
}

} // namespace graft
