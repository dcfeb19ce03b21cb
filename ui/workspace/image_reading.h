#pragma once

#include "core/samples/image_input.h"

namespace graft {

/// An ImageReader for the formats that Qt decodes. It needs no display.
Picture readImage(const std::filesystem::path& path, const ImageOptions& options,
                  const std::function<PictureSize(PictureSize)>& sizeFor);

} // namespace graft
