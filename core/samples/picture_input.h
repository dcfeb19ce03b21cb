#pragma once

#include "core/samples/inputs.h"
#include "core/samples/own_scaling.h"

#include <onnx/onnx_pb.h>

namespace graft {

/// What an input that takes a picture looks like.
struct PictureSlot {
    /// As declared.
    onnx::TypeProto type;
    /// With -1 for each size that neither the model, the user nor another input has settled.
    Dims openDims;
    /// Gives its shape where these sizes are preferred, as far as the graph allows them.
    std::function<Dims(const DimValues& preferred)> dimsFor;
    OwnScaling scaling;
    /// The part of that which `preprocess` has added.
    OwnScaling addedScaling;
};

/// Reads the file as the image options and the companions say. It adds the picture, and notes on it, to `inputs`.
Tensor readPictureInput(const std::filesystem::path& path, const PictureSlot& slot, const InputSpec& spec,
                        Inputs& inputs);

} // namespace graft
