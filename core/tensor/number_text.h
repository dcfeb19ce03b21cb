#pragma once

#include "core/model/tensor.h"

namespace graft {

/// A number for a glance, in that many significant digits. Below a billion it keeps every digit before the point.
std::string briefNumber(double number, int digits = 5);

/// An element of a float tensor, like briefNumber(). A whole float64 keeps all its digits up to 2^53, since that type
/// often carries ids and counts.
std::string briefFloat(double number, int type, int digits = 5);

/// A float as briefFloat() gives it, and any other element exactly.
std::string briefElement(const Tensor& tensor, std::size_t index);

} // namespace graft
