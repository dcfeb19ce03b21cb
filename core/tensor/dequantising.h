#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/model/tensor.h"

namespace graft {

/// How the elements of a value stand for reals, as a node that makes or reads it says.
struct Quantisation {
    ValueId scale;
    /// May be absent.
    ValueId zeroPoint;
    /// Where there are several scales: the axis that they lie along, and for how many elements each holds.
    std::int64_t axis = 1;
    std::int64_t blockSize = 0;
    /// MatMulNBits packs rows of `packedLength` numbers of so many bits into bytes.
    int packedBits = 0;
    std::int64_t packedLength = 0;
};

std::optional<Quantisation> quantisationOf(const Model& model, ValueId id);

/// As float32. Throws if the scale or the zero point does not fit.
Tensor dequantised(const Tensor& tensor, const Quantisation& how, const Tensor& scale,
                   const std::optional<Tensor>& zeroPoint, const Progress& progress = {});

} // namespace graft
