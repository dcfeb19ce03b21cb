#pragma once

#include "ui/scene/scene_look.h"

namespace graft {

class Surface;

/// Writes `area`, or if that is empty the whole scene, as SVG, PNG or PDF, by the file's extension. Returns the scale
/// at which it was drawn, which is below 1 where a PNG would be too large. `prefix` starts the names of an SVG's
/// styles, which would clash with those of another in the same page.
double exportPicture(const SceneLook& look, const std::filesystem::path& path, QRectF area = {},
                     const std::string& prefix = {});

/// What a picture of the whole scene shows, with room for its labels and its legend.
QRectF pictureArea(const SceneLook& look);
/// Draws that area in full detail, with its background and its legend.
void drawPicture(Surface& surface, const SceneLook& look, const QRectF& area);

} // namespace graft
