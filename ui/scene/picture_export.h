#pragma once

#include "ui/look/theme.h"
#include "ui/scene/marks.h"

namespace graft {

/// Writes `area`, or if that is empty the whole scene, as SVG, PNG or PDF, by the file's extension. Returns the scale
/// at which it was drawn, which is below 1 where a PNG would be too large.
double exportPicture(const Scene& scene, const Shapes& shapes, const Marks& marks, const Theme& theme,
                     const std::filesystem::path& path, const QRectF& area = {});

} // namespace graft
