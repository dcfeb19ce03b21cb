#pragma once

#include "core/run/image_input.h"

namespace graft {

/// An ImageReader for the formats that Qt decodes. It needs no display.
Tensor readImage(const std::filesystem::path& path, ImageOptions::Fit fit,
                 const std::function<PictureSize(PictureSize)>& sizeFor);

} // namespace graft
