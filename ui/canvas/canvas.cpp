// The canvas's camera, painting and overlays. Its mouse and keys are in canvas_input.cpp.

#include "ui/canvas/canvas.h"

#include "ui/canvas/breadcrumb.h"
#include "ui/canvas/gesture.h"
#include "ui/canvas/heat_legend.h"
#include "ui/canvas/minimap.h"
#include "ui/look/widgets.h"
#include "ui/scene/scene_painter.h"

#include <QPainter>

namespace graft {
namespace {

constexpr double largestZoom = 4;

double zoomToFit(const QRectF& bounds, QSizeF room) {
    return std::min((room.width() - 80) / std::max(bounds.width(), 1.0),
                    (room.height() - 72) / std::max(bounds.height(), 1.0));
}

} // namespace

Canvas::Canvas(Workspace& workspace, QWidget* parent)
    : QWidget(parent),
      m_workspace(workspace),
      m_breadcrumb(new Breadcrumb(workspace, this)),
      m_minimap(new Minimap(*this)),
      m_legend(new HeatLegend(workspace, this)),
      m_notice(plainLabel({}, "notice")) {
    setObjectName("canvas");
    setAccessibleName("Graph");
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAcceptDrops(true);
    setMinimumSize(240, 160);
    m_notice->setParent(this);
    m_notice->setObjectName("notice");
    m_notice->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_notice->hide();
    m_noticeTimer.setSingleShot(true);
    m_borderScroll.setInterval(16);

    connect(&m_noticeTimer, &QTimer::timeout, m_notice, &QWidget::hide);
    connect(&m_borderScroll, &QTimer::timeout, this, &Canvas::scrollAtBorder);
    connect(&workspace.view(), &GraphView::graphChanged, this, &Canvas::showGraph);
    connect(&workspace.highlights(), &Highlights::marksChanged, this, &Canvas::outdatePicture);
    m_viewpointKeeper.setSingleShot(true);
    m_viewpointKeeper.setInterval(400);
    connect(&m_viewpointKeeper, &QTimer::timeout, this, &Canvas::keepViewpoint);
    connect(&workspace.view(), &GraphView::leaving, this, [this] {
        dropGesture();
        keepViewpoint();
        noteDeparture();
    });
    connect(&workspace.view(), &GraphView::rearranging, this, [this](BoxKey kept) {
        dropGesture();
        keepViewpoint();
        m_beforeLayout = viewpoint(kept);
        m_blockBeforeLayout = m_workspace.scene()->lens().block();
    });
    connect(&workspace.view(), &GraphView::rearranged, this, [this] {
        m_picture.forget();
        findPlaceAfterLayout();
    });
    connect(&workspace.view(), &GraphView::sceneChanged, this, [this] {
        // An undo by key in mid-drag may have removed what was being dragged.
        dropGesture();
        outdatePicture();
        moveCamera(m_camera);
    });
    connect(&workspace.view(), &GraphView::revealed, this, &Canvas::bringIntoView);
    connect(&workspace, &Workspace::notice, this, &Canvas::showNotice);
    showGraph();
}

Canvas::~Canvas() {
    if (m_viewpointKeeper.isActive())
        keepViewpoint();
}

QRect Canvas::gatherDamage() {
    const double pixel = 1 / m_camera.zoom;
    for (const QRectF& area : m_workspace.scene()->takeDamage())
        m_damage |= area.adjusted(-Box::reach.right() - 20 * pixel, -Box::reach.bottom() - 20 * pixel,
                                  Box::reach.left() + 20 * pixel, Box::reach.top() + 20 * pixel) &
                    visibleArea();
    return QRectF(m_camera.toWidget(m_damage.topLeft()), m_camera.toWidget(m_damage.bottomRight())).toAlignedRect() +
           QMargins(2, 2, 2, 2);
}

void Canvas::outdatePicture() {
    m_picture.outdate();
    update();
}

void Canvas::showGraph() {
    dropGesture();
    m_picture.forget();
    update();

    if (!m_workspace.scene())
        return;
    // The viewpoint that is remembered is one of the whole graph.
    if (m_workspace.scene()->lens().block())
        fit();
    else if (!goTo(m_workspace.view().choices().viewpoint))
        goToStart();
}

/// The whole graph if it can be read that way, else its beginning.
void Canvas::goToStart() {
    constexpr double smallestReadable = 0.72;
    const Scene& scene = *m_workspace.scene();
    const QRectF bounds = scene.bounds();
    const double fitting = zoomToFit(bounds, size());
    // The first ranks, which in a wide graph may lie anywhere across it.
    QRectF start;
    for (const SceneItem& item : scene.itemsWithin({bounds.topLeft(), QSizeF(bounds.width(), 400)}))
        if (const Box* box = scene.box(item.box);
            box && box->role != Box::Role::Frame && (box->role != Box::Role::Weight || scene.wire(box->key.value())))
            start |= box->rect;
    Camera camera{.zoom = std::clamp(
                      fitting >= smallestReadable ? fitting : (width() - 80) / std::max(start.width(), 1.0), 0.6, 1.0)};
    const auto fitsAcross = [&](const QRectF& area) { return area.width() * camera.zoom < width() - 79; };
    const Box* first = scene.box(scene.firstBox());
    QRectF centred = bounds;
    if (first && !fitsAcross(bounds))
        centred = fitsAcross(start) ? start : first->rect;
    camera.pin({centred.center().x(), bounds.top()}, {width() / 2.0, 48});
    moveCamera(camera);
    m_atStart = true;
}

void Canvas::moveCamera(Camera camera) {
    // Some of the graph always stays within reach.
    if (const Scene* scene = m_workspace.scene()) {
        const QSizeF reach = QSizeF(size()) / camera.zoom;
        const QRectF bounds = scene->bounds();
        camera.origin.setX(
            std::clamp(camera.origin.x(), bounds.left() - reach.width() * 0.9, bounds.right() - reach.width() * 0.1));
        camera.origin.setY(
            std::clamp(camera.origin.y(), bounds.top() - reach.height() * 0.9, bounds.bottom() - reach.height() * 0.1));
    }
    m_camera = camera;
    m_atStart = false;
    m_fitsBlock = false;
    m_viewpointKeeper.start();
    placeOverlays();
    update();
    Q_EMIT cameraChanged();
}

void Canvas::panBy(QPointF pixels) {
    moveCamera({m_camera.origin - pixels / m_camera.zoom, m_camera.zoom});
}

void Canvas::centreOn(QPointF point) {
    Camera camera = m_camera;
    camera.pin(point, QRectF(rect()).center());
    moveCamera(camera);
}

void Canvas::zoomBy(double factor, std::optional<QPointF> pixel) {
    if (!m_workspace.scene())
        return;
    const QPointF fixed = pixel.value_or(QRectF(rect()).center());
    const double smallest = std::min(0.2, zoomToFit(m_workspace.scene()->bounds(), size()) / 2);
    Camera camera{.zoom = std::clamp(m_camera.zoom * factor, smallest, largestZoom)};
    camera.pin(m_camera.toScene(fixed), fixed);
    moveCamera(camera);
}

void Canvas::fit() {
    if (!m_workspace.scene())
        return;
    m_camera.zoom = std::min(zoomToFit(m_workspace.scene()->bounds(), size()), 1.0);
    // It stands a little low, clear of the breadcrumb.
    centreOn(m_workspace.scene()->bounds().center() - QPointF(0, 12 / m_camera.zoom));
    m_fitsBlock = static_cast<bool>(m_workspace.scene()->lens().block());
}

void Canvas::bringIntoView(BoxKey key) {
    const Box* box = m_workspace.scene() ? m_workspace.scene()->box(key) : nullptr;
    if (!box)
        return;
    const bool isReadable = m_camera.zoom >= 0.5;
    const bool isFrame = box->role == Box::Role::Frame;
    if (isReadable &&
        visibleArea().contains(isFrame ? QRectF(box->anchor(), QSizeF(1, 120)) : box->rect.adjusted(-30, -30, 30, 50)))
        return;
    noteDeparture();
    m_camera.zoom = isReadable ? m_camera.zoom : 1;
    centreOn(isFrame ? box->anchor() + QPointF(0, visibleArea().height() / 3) : box->rect.center());
}

void Canvas::setMinimapVisible(bool visible) {
    m_showsMinimap = visible;
    placeOverlays();
}

void Canvas::showNotice(const QString& text, bool isRefusal) {
    m_notice->setText(text);
    restyle(*m_notice, "role", isRefusal ? "refusal" : "notice");
    m_notice->setVisible(!text.isEmpty());
    m_noticeTimer.start(4000 + 60 * static_cast<int>(text.size()));
    placeOverlays();
}

void Canvas::placeOverlays() {
    constexpr int margin = 10;
    m_breadcrumb->move(margin, margin);
    m_breadcrumb->setMaximumWidth(width() - 2 * margin);
    m_legend->move(margin, height() - margin - m_legend->height());
    const Scene* scene = m_workspace.scene();
    // On a low canvas it would cover too much.
    constexpr int lowestWithMinimap = 300;
    m_minimap->setVisible(m_showsMinimap && height() >= lowestWithMinimap && scene && !scene->boxes().empty() &&
                          !visibleArea().contains(scene->bounds()));
    m_minimap->setGeometry(
        QRect(width() - margin - 96, height() - margin - std::min(210, height() / 2), 96, std::min(210, height() / 2)));
    if (m_notice->isHidden())
        return;
    const int noticeWidth = std::min({std::max(220, width() - 2 * (m_minimap->width() + 2 * margin)), 620,
                                      m_notice->fontMetrics().horizontalAdvance(m_notice->text()) + 44});
    const int noticeHeight = m_notice->heightForWidth(noticeWidth);
    m_notice->setGeometry((width() - noticeWidth) / 2, height() - margin - noticeHeight, noticeWidth, noticeHeight);
}

void Canvas::resizeEvent(QResizeEvent*) {
    if (m_atStart && m_workspace.scene())
        goToStart();
    else if (m_fitsBlock)
        fit();
    else if (!m_hasDrawn)
        goTo(m_workspace.view().choices().viewpoint);
    placeOverlays();
}

namespace {

/// What the canvas says while it has no box to show.
const char* emptyCanvasText(const Scene* scene) {
    if (!scene)
        return "Laying out…";
    if (scene->lens().isFocused())
        return "Nothing is left of this neighborhood.";
    return "This graph is empty. Double-click to add an op.";
}

} // namespace

void Canvas::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    Scene* scene = m_workspace.scene();
    if (!scene || scene->boxes().empty()) {
        m_picture = {};
        painter.fillRect(rect(), theme.canvas);
        painter.setPen(theme.dim);
        painter.drawText(rect(), Qt::AlignCenter, emptyCanvasText(scene));
        return;
    }
    if (std::exchange(m_paintedTheme, &theme) != &theme)
        m_picture.forget();
    gatherDamage();
    const SceneLook look{*scene, m_workspace.shapes(), m_workspace.highlights().marks(), theme};
    const auto draw = [&](QPainter& part, const QRectF& area) { paintScene(part, m_texts, look, area, m_camera.zoom); };
    const QImage& picture =
        m_picture.picture(m_camera, size(), devicePixelRatioF(), std::exchange(m_damage, {}), theme.canvas, draw);
    painter.drawImage(QRectF({}, QSizeF(picture.size()) / devicePixelRatioF()), picture);
    if (!m_picture.isComplete())
        QTimer::singleShot(0, this, qOverload<>(&QWidget::update));
    m_isTravelling = m_isTravelling && m_workspace.view().layoutJob().busy();
    if (m_gesture)
        m_gesture->paint(painter);
    if (!std::exchange(m_hasDrawn, true))
        Q_EMIT drawn();
}

} // namespace graft
