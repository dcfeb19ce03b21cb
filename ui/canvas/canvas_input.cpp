// The canvas's mouse, keys, tooltips and drops.

#include "ui/canvas/canvas.h"
#include "ui/canvas/gesture.h"
#include "ui/canvas/navigation.h"
#include "ui/canvas/node_field.h"
#include "ui/canvas/op_list.h"
#include "ui/canvas/op_picking.h"
#include "ui/canvas/tooltips.h"
#include "ui/workspace/arranging.h"
#include "ui/workspace/graph_edits.h"
#include "ui/workspace/revealing.h"

#include <QKeyEvent>
#include <QLabel>
#include <QMenu>
#include <QMimeData>
#include <QToolTip>

namespace graft {
namespace {

constexpr double clickReach = 6;
constexpr double dropReach = 60;

} // namespace

EdgeRef Canvas::edgeAt(QPointF pixel, double reachInPixels) const {
    const Scene* scene = m_workspace.scene();
    const QPointF point = m_camera.toScene(pixel);
    if (!scene || m_camera.zoom < 0.1)
        return {};
    const Box* box = scene->boxAt(point);
    return !box || box->role == Box::Role::Frame ? scene->edgeNear(point, reachInPixels / m_camera.zoom) : EdgeRef();
}

void Canvas::dropGesture() {
    m_borderScroll.stop();
    if (const std::unique_ptr<Gesture> unfinished = std::move(m_gesture))
        unfinished->cancel();
    unsetCursor();
    update();
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (!m_workspace.scene() || m_gesture || event->button() == Qt::RightButton)
        return;
    if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton) {
        travel(event->button() == Qt::BackButton);
        return;
    }
    m_mouse = event->position();
    const std::optional<PortHit> port = event->button() == Qt::LeftButton ? portAt(*this, m_mouse) : std::nullopt;
    const Box* box = m_workspace.scene()->boxAt(m_camera.toScene(m_mouse));
    // Wires come in through a frame's header.
    if (box && box->role == Box::Role::Frame && edgeAt(m_mouse, clickReach))
        box = nullptr;
    const bool adds = event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier);
    if (event->button() != Qt::LeftButton)
        m_gesture = panGesture(*this, m_mouse, m_workspace.selection());
    else if (port && !adds)
        m_gesture = wireGesture(*this, *port, m_mouse);
    else if (box)
        m_gesture = moveGesture(*this, box->key, m_mouse, adds);
    else if (adds)
        m_gesture = bandGesture(*this, m_mouse, event->modifiers().testFlag(Qt::ControlModifier));
    else
        m_gesture = panGesture(*this, m_mouse, {.edge = edgeAt(m_mouse, clickReach)});
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    m_mouse = event->position();
    if (m_gesture) {
        m_gesture->move(m_mouse);
        if (m_gesture->scrollsAtBorder() && !m_borderScroll.isActive())
            m_borderScroll.start();
        update(m_gesture->paintsOver() ? rect() : gatherDamage());
    } else if (m_workspace.scene()) {
        const bool onPort = portAt(*this, m_mouse).has_value();
        setCursor(onPort ? Qt::CrossCursor : Qt::ArrowCursor);
        m_workspace.highlights().hover(onPort ? EdgeRef() : edgeAt(m_mouse, clickReach));
    }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (!m_gesture || event->buttons() != Qt::NoButton)
        return;
    // Out of the member first: finishing edits the model, which drops whatever gesture is under way.
    const std::unique_ptr<Gesture> gesture = std::move(m_gesture);
    dropGesture();
    gesture->finish(event->position());
}

void Canvas::scrollAtBorder() {
    const QRectF inner = QRectF(rect()).adjusted(12, 12, -12, -12);
    const QPointF beyond = m_mouse - QPointF(std::clamp(m_mouse.x(), inner.left(), inner.right()),
                                             std::clamp(m_mouse.y(), inner.top(), inner.bottom()));
    if (!m_gesture || beyond.isNull())
        return;
    panBy(-beyond / 2);
    m_gesture->move(m_mouse);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (!m_workspace.scene() || event->button() != Qt::LeftButton)
        return;
    const QPointF point = m_camera.toScene(event->position());
    const Box* box = m_workspace.scene()->boxAt(point);
    const BoxRow* row = box ? box->rowAt(point) : nullptr;
    if (!box && m_workspace.selection().edge)
        pickOpForSelection(*this);
    else if (!box)
        pickLooseOp(*this, point);
    else if (row && canTypeInto(m_workspace.model(), *box, *row))
        typeOnNode(*this, box->key.node(), row);
    else if (row && row->value)
        reveal(m_workspace, row->value);
    else if (box->key.group())
        arranging::setFolded(m_workspace, box->key.group(), box->role == Box::Role::Frame);
    else if (row && row->slot >= 0)
        m_workspace.runFollower().requestValue(
            m_workspace.model().node(box->key.node()).input(static_cast<std::size_t>(row->slot)));
    else if (const GraphId inner =
                 row && row->opens ? row->opens : edits::innerGraph(m_workspace.model(), box->key.node()))
        m_workspace.view().enter(inner);
    else if (box->role == Box::Role::Captured && !m_workspace.scene()->lens().block() &&
             m_workspace.model().value(box->key.value()).graph == m_workspace.graph())
        arranging::showNeighbourhood(m_workspace);
    else if (box->role == Box::Role::Captured)
        reveal(m_workspace, box->key.value());
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
    if (!m_workspace.scene() || m_gesture)
        return;
    const QPointF point = m_camera.toScene(event->pos());
    const Box* box = m_workspace.scene()->boxAt(point);
    if (event->reason() == QContextMenuEvent::Mouse && !(box && m_workspace.selection().boxes.contains(box->key)))
        m_workspace.highlights().select(box ? Selection{.boxes = {box->key}}
                                            : Selection{.edge = edgeAt(event->pos(), clickReach)});
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const bool inserts = static_cast<bool>(edits::selectedValue(m_workspace));
    menu->addAction(inserts ? "Insert an op…" : "Add an op here…", this, [this, inserts, point] {
        if (inserts)
            pickOpForSelection(*this);
        else
            pickLooseOp(*this, point);
    });
    for (QAction* action : actions())
        if (action->isEnabled() && action->property("inContextMenu").toBool())
            menu->addAction(action);
    menu->popup(event->globalPos());
}

void Canvas::wheelEvent(QWheelEvent* event) {
    QPointF delta = event->pixelDelta().isNull() ? QPointF(event->angleDelta()) : QPointF(event->pixelDelta());
    if (event->modifiers().testFlag(Qt::ControlModifier))
        zoomBy(std::pow(1.25, event->angleDelta().y() / 120.0), event->position());
    else
        panBy(event->modifiers().testFlag(Qt::ShiftModifier) && delta.x() == 0 ? delta.transposed() : delta);
    if (m_gesture && m_gesture->scrollsAtBorder())
        m_gesture->move(m_mouse);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    const Scene* scene = m_workspace.scene();
    const int key = event->key();
    if (key == Qt::Key_Escape && m_gesture) {
        dropGesture();
    } else if (key == Qt::Key_Escape) {
        m_notice->hide();
        m_workspace.highlights().trace(Highlights::Trace::None);
        m_workspace.highlights().select({});
    } else if (scene && key >= Qt::Key_Left && key <= Qt::Key_Down) {
        if (const BoxKey next =
                neighbour(*scene, m_workspace.selection(), static_cast<Qt::Key>(key), visibleArea().center())) {
            m_workspace.highlights().select({.boxes = {next}});
            bringIntoView(next);
        }
    } else if (key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
        panBy({0, height() * (key == Qt::Key_PageUp ? 0.85 : -0.85)});
    } else if (scene && key == Qt::Key_Home) {
        goToStart();
    } else if (scene && key == Qt::Key_End && !scene->boxes().empty()) {
        bringIntoView(scene->boxNear({scene->bounds().center().x(), scene->bounds().bottom()}));
    } else {
        QWidget::keyPressEvent(event);
    }
}

bool Canvas::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip && m_workspace.scene()) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), tooltipAt(*this, help->pos(), edgeAt(help->pos(), clickReach)), this);
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        if (const auto* pinch = static_cast<QNativeGestureEvent*>(event);
            pinch->gestureType() == Qt::ZoomNativeGesture) {
            zoomBy(1 + pinch->value(), pinch->position());
            return true;
        }
    }
    if (event->type() == QEvent::Leave)
        m_workspace.highlights().hover({});
    return QWidget::event(event);
}

void Canvas::dragEnterEvent(QDragEnterEvent* event) {
    event->setAccepted(m_workspace.scene() && event->mimeData()->hasFormat(OpList::mimeType));
}

void Canvas::dragMoveEvent(QDragMoveEvent* event) {
    m_workspace.highlights().hover(edgeAt(event->position(), dropReach));
}

void Canvas::dragLeaveEvent(QDragLeaveEvent*) {
    m_workspace.highlights().hover({});
}

void Canvas::dropEvent(QDropEvent* event) {
    const std::string op = event->mimeData()->data(OpList::mimeType).toStdString();
    if (const EdgeRef edge = edgeAt(event->position(), dropReach))
        edits::addOpOnEdge(m_workspace, op, edge);
    else
        edits::addOp(m_workspace, op, m_camera.toScene(event->position()));
    event->acceptProposedAction();
    setFocus();
}

} // namespace graft
