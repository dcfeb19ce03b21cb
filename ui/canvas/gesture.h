#pragma once

#include "ui/scene/marks.h"

class QPainter;

namespace graft {

class Canvas;

/// What the mouse does from a press to its release. All positions are pixels of the canvas.
class Gesture {
public:
    virtual ~Gesture() = default;

    virtual void move(QPointF pixel) = 0;
    virtual void finish(QPointF pixel) = 0;
    /// Puts back whatever moving has changed.
    virtual void cancel() {}
    virtual void paint(QPainter&) const {}
    virtual bool paintsOver() const { return true; }
    virtual bool scrollsAtBorder() const { return m_dragging; }

protected:
    Gesture(Canvas& canvas, QPointF pressed) : m_canvas(canvas), m_pressed(pressed) {}

    /// Whether the mouse has by now gone far enough for this to be no click.
    bool isDrag(QPointF pixel) { return m_dragging = m_dragging || (pixel - m_pressed).manhattanLength() > 4; }

    Canvas& m_canvas;
    QPointF m_pressed;
    bool m_dragging = false;
};

struct PortHit {
    BoxKey box;
    BoxPort port;
    bool isOutput = false;
    /// In the scene.
    QPointF point;
};

std::optional<PortHit> portAt(const Canvas& canvas, QPointF pixel);

/// If it turns out to be a click, it selects `onClick`.
std::unique_ptr<Gesture> panGesture(Canvas& canvas, QPointF pixel, Selection onClick);
std::unique_ptr<Gesture> bandGesture(Canvas& canvas, QPointF pixel, bool keepsSelection);
/// Selects the box, or with `toggles` adds or drops it, and drags the selection.
std::unique_ptr<Gesture> moveGesture(Canvas& canvas, BoxKey box, QPointF pixel, bool toggles);
std::unique_ptr<Gesture> wireGesture(Canvas& canvas, const PortHit& from, QPointF pixel);

} // namespace graft
