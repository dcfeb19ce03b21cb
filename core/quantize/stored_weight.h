#pragma once

#include "core/model/transaction.h"
#include "core/quantize/arithmetic/weight_rounding.h"
#include "core/quantize/quantize_options.h"

namespace graft {

/// The size that ONNX Runtime's kernels for blocks are both fast and exact with.
constexpr std::size_t weightBlockSize = 32;

/// A layer's weight in one form, laid out as that form's nodes take it. Its large parts are in files.
struct StoredWeight {
    Shared<onnx::TensorProto> codes;
    Shared<onnx::TensorProto> scales;
    /// Only four bits have them.
    Shared<onnx::TensorProto> zeroPoints;
    /// For a static layer or a convolution, one of each for an output.
    std::vector<float> rowScales;
    std::vector<float> biasShifts;
    /// The power of the error that it adds to the layer's output, as a share of the output's own.
    double relativeNoise = 0;
};

/// What rounding a weight may go by.
struct RoundingHints {
    /// May be null.
    const InputMoments* moments = nullptr;
    /// Of the layer's input, if it is static.
    float inputScale = 0;
    /// All rows are to share one scale.
    bool hasOneScale = false;
};

/// It only reads the model, so several threads may do this at once.
RoundedWeight roundWeight(const Model& model, const Layer& layer, Form form, const RoundingHints& hints,
                          const Progress& progress);
/// It adds blobs to the model, and no record.
StoredWeight storeWeight(Model& model, const Layer& layer, Form form, const RoundedWeight& rounded);

/// A number for each output, with zeros if there is none. It is empty for a bias that is no fixed vector.
std::vector<float> biasOf(const Model& model, const Layer& layer);

} // namespace graft
