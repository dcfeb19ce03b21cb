#pragma once

#include "ui/scene/scene_look.h"
#include "ui/scene/text_cache.h"

class QPainter;

namespace graft {

/// Draws `area` of a scene at a zoom at which ports and rows could not be read. Its corner goes to the painter's
/// origin.
void paintFromAfar(QPainter& painter, TextCache& texts, const SceneLook& look, const QRectF& area, double zoom);

} // namespace graft
