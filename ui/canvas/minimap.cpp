#include "ui/canvas/minimap.h"

#include "ui/canvas/canvas.h"
#include "ui/look/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace graft {

Minimap::Minimap(Canvas& canvas) : QWidget(&canvas), m_canvas(canvas) {
    setObjectName("minimap");
    setAccessibleName("Minimap");
    setCursor(Qt::PointingHandCursor);
    connect(&canvas.workspace().view(), &GraphView::graphChanged, this, &Minimap::forgetPicture);
    connect(&canvas.workspace().highlights(), &Highlights::tintsChanged, this, &Minimap::forgetPicture);
    connect(&canvas.workspace().view(), &GraphView::rearranged, this, &Minimap::forgetPicture);
    connect(&canvas.workspace().view(), &GraphView::sceneChanged, this, &Minimap::forgetPicture);
    connect(&canvas.workspace().document(), &Document::analysed, this, &Minimap::forgetPicture);
}

void Minimap::forgetPicture() {
    m_picture = {};
    update();
}

void Minimap::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
        forgetPicture();
}

QTransform Minimap::fromScene() const {
    constexpr double largestScale = 0.14;
    const QRectF bounds = m_canvas.workspace().scene()->bounds();
    QTransform transform = QTransform::fromTranslate(width() / 2.0, height() / 2.0);
    transform.scale(std::min(largestScale, (width() - 16) / std::max(bounds.width(), 1.0)),
                    std::min(largestScale, (height() - 16) / std::max(bounds.height(), 1.0)));
    return transform.translate(-bounds.center().x(), -bounds.center().y());
}

void Minimap::drawPicture() {
    const Theme& theme = Theme::current();
    m_picture = QPixmap(size() * devicePixelRatioF());
    m_picture.setDevicePixelRatio(devicePixelRatioF());
    m_picture.fill(Qt::transparent);
    QPainter painter(&m_picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.outline);
    painter.setBrush(theme.panel);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    painter.setRenderHint(QPainter::Antialiasing, false);
    const QTransform transform = fromScene();
    const Scene& scene = *m_canvas.workspace().scene();
    const Shared<Tints>& tints = m_canvas.workspace().highlights().marks().tints;
    if (scene.overview().serves(0)) {
        painter.setTransform(transform);
        // Faint, so that the mark of the view stands out.
        painter.setOpacity(tints ? 0.1 : 0.4);
        scene.overview().paint(painter, scene.bounds(), std::sqrt(transform.m11() * transform.m22()), theme);
        painter.resetTransform();
        painter.setOpacity(1);
    }
    if (!scene.overview().serves(0)) {
        for (const auto& [key, box] : scene.boxes()) {
            if (box.role == Box::Role::Frame)
                continue;
            const QRectF block = transform.mapRect(box.rect);
            const QColor& ownColour = key.value() ? theme.dim : theme.colourOf(box.kind);
            const QColor& colour = tints ? theme.outline : ownColour;
            painter.fillRect(QRectF(block.topLeft(), block.size().expandedTo({1, 1})),
                             theme.isDark ? colour.darker(135) : colour);
        }
    }
    if (tints)
        for (const auto& [key, tint] : tints->sample(scene))
            if (const Box* box = scene.box(key))
                painter.fillRect(transform.mapRect(box->rect).adjusted(-0.5, -0.5, 0.5, 0.5), tint.colour);
    for (const bool errors : {false, true})
        for (const auto& [key, badge] : m_canvas.workspace().highlights().marks().badges)
            if (const Box* box = scene.box(key); box && badge.isError == errors)
                painter.fillRect(
                    QRectF(width() - (errors ? 9 : 6), transform.map(box->rect.center()).y() - 1.5, errors ? 7 : 4, 3),
                    errors ? theme.error : theme.symbol);
}

void Minimap::paintEvent(QPaintEvent*) {
    if (!m_canvas.workspace().scene())
        return;
    if (m_picture.size() != size() * devicePixelRatioF())
        drawPicture();
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_picture);
    QRectF view = fromScene().mapRect(m_canvas.visibleArea());
    view.adjust(0, std::min(0.0, view.height() / 2 - 2), 0, std::max(0.0, 2 - view.height() / 2));
    QColor colour = Theme::current().accent;
    painter.setPen(colour);
    colour.setAlpha(40);
    painter.setBrush(colour);
    painter.drawRect(view & QRectF(rect()).adjusted(2, 2, -3, -3));
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    if (m_canvas.workspace().scene())
        m_canvas.centreOn(fromScene().inverted().map(event->position()));
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    mousePressEvent(event);
}

void Minimap::mouseDoubleClickEvent(QMouseEvent* event) {
    mousePressEvent(event);
}

} // namespace graft
