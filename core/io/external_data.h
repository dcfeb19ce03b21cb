#pragma once

#include "core/model/model.h"

namespace graft {

/// Gives every external tensor of `proto` a blob in `model`. A data file that is missing, short or out of bounds is no
/// error here: the blob carries the problem, and the model opens. The thread's OutputGuard hears of all the files.
void attachExternalData(onnx::ModelProto& proto, const std::filesystem::path& modelPath, Model& model,
                        const std::filesystem::path& dataFolder = {});

/// Whether `path`, with its links resolved, lies in or below `folder`.
bool liesIn(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Makes the tensor refer to these bytes of a data file, changing as little of it as that takes.
void setExternalPlace(onnx::TensorProto& tensor, const std::string& location, std::uint64_t offset,
                      std::uint64_t length);

} // namespace graft
