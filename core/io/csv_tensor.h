#pragma once

#include "core/model/tensor.h"

namespace graft {

/// A table of numbers with no header, as Graft exports it and a spreadsheet or `numpy.savetxt` saves it. It is int64
/// if all are written as integers, else float64. An error names `source`, the line and the cell.
Tensor parseCsvTensor(const std::string& bytes, const std::string& source);

} // namespace graft
