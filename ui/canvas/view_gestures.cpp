// Gestures that pan, select and move.

#include "ui/canvas/canvas.h"
#include "ui/canvas/gesture.h"
#include "ui/look/theme.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/graph_edits.h"

#include <QPainter>

namespace graft {
namespace {

class Pan final : public Gesture {
public:
    Pan(Canvas& canvas, QPointF pixel, Selection onClick)
        : Gesture(canvas, pixel), m_last(pixel), m_onClick(std::move(onClick)) {}

    void move(QPointF pixel) override {
        if (!isDrag(pixel))
            return;
        m_canvas.setCursor(Qt::ClosedHandCursor);
        m_canvas.panBy(pixel - std::exchange(m_last, pixel));
    }

    void finish(QPointF pixel) override {
        if (!isDrag(pixel))
            m_canvas.workspace().highlights().select(m_onClick);
    }

    bool scrollsAtBorder() const override { return false; }
    bool paintsOver() const override { return false; }

private:
    QPointF m_last;
    Selection m_onClick;
};

class Band final : public Gesture {
public:
    Band(Canvas& canvas, QPointF pixel, bool keepsSelection)
        : Gesture(canvas, pixel),
          m_area(canvas.camera().toScene(pixel), QSizeF(0, 0)),
          m_kept(keepsSelection ? canvas.workspace().selection().boxes : std::set<BoxKey>()) {}

    void move(QPointF pixel) override {
        if (!isDrag(pixel))
            return;
        m_area.setBottomRight(m_canvas.camera().toScene(pixel));
        Selection selection{.boxes = m_kept};
        for (const SceneItem& item : m_canvas.workspace().scene()->itemsWithin(m_area.normalized()))
            if (const Box* box = m_canvas.workspace().scene()->box(item.box); box && box->role != Box::Role::Frame)
                selection.boxes.insert(item.box);
        m_canvas.workspace().highlights().select(std::move(selection));
    }

    void finish(QPointF pixel) override { move(pixel); }

    void paint(QPainter& painter) const override {
        QColor fill = Theme::current().accent;
        painter.setPen(fill);
        fill.setAlpha(36);
        painter.setBrush(fill);
        painter.drawRect(
            QRectF(m_canvas.camera().toWidget(m_area.topLeft()), m_canvas.camera().toWidget(m_area.bottomRight()))
                .normalized());
    }

private:
    QRectF m_area;
    std::set<BoxKey> m_kept;
};

class Move final : public Gesture {
public:
    Move(Canvas& canvas, BoxKey box, QPointF pixel, bool toggles)
        : Gesture(canvas, pixel),
          m_workspace(canvas.workspace()),
          m_scene(*m_workspace.scene()),
          m_box(box),
          m_toggles(toggles),
          m_grip(canvas.camera().toScene(pixel)) {
        std::set<BoxKey> boxes = m_workspace.selection().boxes;
        if (toggles && boxes.erase(box) == 0)
            boxes.insert(box);
        else if (!toggles && !boxes.contains(box))
            boxes = {box};
        m_workspace.highlights().select({.boxes = boxes});
    }

    void move(QPointF pixel) override {
        if (!isDrag(pixel))
            return;
        if (m_before.empty())
            for (const BoxKey key : m_scene.withContents(m_workspace.selection().boxes))
                m_before.emplace_back(key, m_scene.box(key)->rect.center());
        const QPointF point = m_canvas.camera().toScene(pixel);
        Scene::Places places = m_before;
        for (auto& [key, centre] : places)
            centre += (point - m_grip).toPoint();
        m_scene.move(places);
        if (m_before.size() == 1 && edits::canInsert(m_workspace.model(), m_box.node()))
            m_workspace.highlights().hover(targetEdge(point));
    }

    void finish(QPointF pixel) override {
        if (!isDrag(pixel)) {
            if (!m_toggles)
                m_workspace.highlights().select({.boxes = {m_box}});
            return;
        }
        move(pixel);
        const EdgeRef edge = m_workspace.highlights().marks().hoveredEdge;
        m_workspace.highlights().hover({});
        if (m_before.size() == 1 && m_scene.box(m_before.front().first)->role != Box::Role::Frame)
            settle(edge);
        arranging::recordMove(m_workspace, m_before);
        if (edge && edits::canInsert(m_workspace.model(), m_box.node()))
            edits::insertOnEdge(m_workspace, m_box.node(), edge);
    }

    bool paintsOver() const override { return false; }

    void cancel() override {
        if (m_dragging)
            m_scene.move(m_before);
        m_workspace.highlights().hover({});
    }

private:
    /// Under the mouse, else under the middle of the box.
    EdgeRef targetEdge(QPointF mouse) const {
        constexpr double reach = 30;
        const EdgeRef edge = m_scene.edgeNear(mouse, reach, m_box);
        return edge ? edge : m_scene.edgeNear(m_scene.box(m_box)->rect.center(), reach, m_box);
    }

    /// Lines the box up with an edge that it is dropped on, and takes it off other boxes.
    void settle(const EdgeRef& edge) const {
        const BoxKey key = m_before.front().first;
        QPointF centre = m_scene.box(key)->rect.center();
        if (const Wire* wire = m_scene.wire(edge.value); wire && !wire->trunk.empty()) {
            const QPointF start = wire->trunk.front();
            if (std::abs(centre.x() - start.x()) < 100)
                centre.setX(start.x());
            if (centre.x() == start.x() && std::abs(centre.y() - start.y()) < metrics::rankGap)
                centre.setY(start.y() + metrics::rankGap / 2);
            m_scene.move({{key, centre}});
        }
        if (const QPointF free = m_scene.freeCentre(key); free != centre)
            m_scene.move({{key, free}});
    }

    Workspace& m_workspace;
    /// The one that the drag began in, which a key may take out of view.
    Scene& m_scene;
    BoxKey m_box;
    bool m_toggles;
    QPointF m_grip;
    Scene::Places m_before;
};

} // namespace

std::unique_ptr<Gesture> panGesture(Canvas& canvas, QPointF pixel, Selection onClick) {
    return std::make_unique<Pan>(canvas, pixel, std::move(onClick));
}

std::unique_ptr<Gesture> bandGesture(Canvas& canvas, QPointF pixel, bool keepsSelection) {
    return std::make_unique<Band>(canvas, pixel, keepsSelection);
}

std::unique_ptr<Gesture> moveGesture(Canvas& canvas, BoxKey box, QPointF pixel, bool toggles) {
    return std::make_unique<Move>(canvas, box, pixel, toggles);
}

} // namespace graft
