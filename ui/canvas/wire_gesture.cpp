// Dragging a wire from one port to another.

#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/gesture.h"
#include "ui/canvas/op_picking.h"
#include "ui/look/display_text.h"
#include "ui/scene/scene_painter.h"
#include "ui/workspace/graph_edits.h"

#include <QMenu>
#include <QPainter>
#include <QPainterPath>

namespace graft {
namespace {

class WireDrag final : public Gesture {
public:
    WireDrag(Canvas& canvas, PortHit from, QPointF pixel)
        : Gesture(canvas, pixel),
          m_workspace(canvas.workspace()),
          m_model(m_workspace.model()),
          m_from(std::move(from)),
          m_end(m_from.point) {}

    void move(QPointF pixel) override {
        isDrag(pixel);
        m_end = m_canvas.camera().toScene(pixel);
        const Link link = linkAt(pixel);
        if (link != m_link)
            m_makesCycle = link.value && link.target.node() && wouldMakeCycle(m_model, link.value, link.target.node());
        m_link = link;
    }

    void finish(QPointF pixel) override {
        if (!isDrag(pixel)) {
            m_workspace.highlights().select({.boxes = {m_from.box}});
            return;
        }
        move(pixel);
        if (m_link.value && m_link.target.node())
            connectNode(pixel);
        else if (m_link.value && m_link.target.group())
            Q_EMIT m_workspace.notice("Double-click the group to unfold it, and connect to one of its nodes.", true);
        else if (m_link.value && m_link.target)
            edits::connectValue(m_workspace, m_link.value, m_link.target);
        else if (!m_workspace.scene()->boxAt(m_end))
            pickOpForPort(m_canvas, m_from, m_end);
    }

    void paint(QPainter& painter) const override {
        if (!m_dragging)
            return;
        const Theme& theme = Theme::current();
        const QPointF from = m_canvas.camera().toWidget(m_from.point);
        const QPointF to = m_canvas.camera().toWidget(m_end);
        const QPointF bend(0, std::clamp(std::abs(to.y() - from.y()) / 2, 30.0, 120.0) * (m_from.isOutput ? 1 : -1));
        QPainterPath path(from);
        path.cubicTo(from + bend, to - bend, to);
        const bool lands = m_link.value && m_link.target;
        const QColor& colour = m_makesCycle ? theme.error : theme.accent;
        painter.setRenderHint(QPainter::Antialiasing);
        painter.strokePath(path, QPen(colour, 2, lands ? Qt::SolidLine : Qt::DashLine));
        painter.setPen(colour);
        painter.setBrush(lands ? colour : theme.canvas);
        painter.drawEllipse(to, 4.5, 4.5);
        if (m_makesCycle)
            painter.drawText(to + QPointF(12, -8), "would make a cycle");
    }

private:
    /// What letting go would connect. A negative slot is still to be chosen.
    struct Link {
        ValueId value;
        BoxKey target;
        int slot = -1;
        bool operator==(const Link&) const = default;
    };

    Link linkAt(QPointF pixel) const {
        const std::optional<PortHit> port = portAt(m_canvas, pixel);
        const Box* box = port ? m_workspace.scene()->box(port->box) : m_workspace.scene()->boxAt(m_end);
        if (!box || box->role == Box::Role::Frame)
            return {};
        const bool fits = port && port->isOutput != m_from.isOutput;
        if (!fits && box->key == m_from.box)
            return {};
        if (!m_from.isOutput) {
            const ValueId firstOutput = box->outputs.empty() ? ValueId{} : box->outputs.front().value;
            return {fits ? port->port.value : firstOutput, m_from.box, m_from.port.slot};
        }
        if (box->key.kind == BoxKey::Kind::Source && box->role != Box::Role::Dangling)
            return {};
        const BoxRow* row = box->rowAt(m_end);
        const int slotOfRow = row ? row->slot : -1;
        return {m_from.port.value, box->key, fits ? port->port.slot : slotOfRow};
    }

    /// On the body of a node: its first missing input, else the user's choice.
    void connectNode(QPointF pixel) const {
        const NodeId id = m_link.target.node();
        const Node& node = m_model.node(id);
        const Box& box = *m_workspace.scene()->box(m_link.target);
        const auto missing = std::ranges::find(box.inputs, ValueId{}, &BoxPort::value);
        int known = m_link.slot;
        if (known < 0 && missing != box.inputs.end())
            known = missing->slot;
        const Shared<OpDef> op = findOp(m_model, node);
        const auto has = [&](std::size_t slot) {
            return op ? op->input(slot) && slot <= std::max(node.inputs.size(), op->inputs.size() - 1)
                      : slot <= node.inputs.size();
        };
        if (known >= 0 || m_makesCycle || !has(1)) {
            edits::connectInput(m_workspace, m_link.value, id, static_cast<std::size_t>(std::max(known, 0)));
            return;
        }
        auto* menu = new QMenu(&m_canvas);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        for (std::size_t slot = 0; has(slot); ++slot) {
            const QString now =
                node.input(slot) ? ", in place of " + toDisplayText(m_model.value(node.input(slot)).name) : QString();
            menu->addAction(asLabel(toDisplayText(inputLabel(op.get(), slot)) + now), &m_canvas,
                            [workspace = &m_workspace, value = m_link.value, id, slot] {
                                edits::connectInput(*workspace, value, id, slot);
                            });
        }
        menu->popup(m_canvas.mapToGlobal(pixel).toPoint());
    }

    Workspace& m_workspace;
    const Model& m_model;
    PortHit m_from;
    QPointF m_end;
    Link m_link;
    bool m_makesCycle = false;
};

} // namespace

std::optional<PortHit> portAt(const Canvas& canvas, QPointF pixel) {
    const Scene& scene = *canvas.workspace().scene();
    if (canvas.camera().zoom < ScenePainter::detailZoom)
        return std::nullopt;
    const QPointF point = canvas.camera().toScene(pixel);
    double reach = 9;
    std::optional<PortHit> hit;
    for (const SceneItem& item : scene.itemsWithin(QRectF(point, point).adjusted(-reach, -reach, reach, reach))) {
        const Box* box = scene.box(item.box);
        if (!box)
            continue;
        for (const bool isOutput : {false, true}) {
            const std::vector<BoxPort>& ports = isOutput ? box->outputs : box->inputs;
            for (const BoxPort& port : ports) {
                const QPointF centre = isOutput ? box->outputPoint(port) : box->inputPoint(port);
                const double distance = std::hypot(centre.x() - point.x(), centre.y() - point.y());
                if (distance < reach && (isOutput || port.slot >= 0))
                    std::tie(reach, hit) = std::pair(distance, PortHit{box->key, port, isOutput, centre});
            }
        }
    }
    return hit;
}

std::unique_ptr<Gesture> wireGesture(Canvas& canvas, const PortHit& from, QPointF pixel) {
    return std::make_unique<WireDrag>(canvas, from, pixel);
}

} // namespace graft
