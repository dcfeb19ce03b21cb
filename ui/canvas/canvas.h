#pragma once

#include "ui/canvas/picture_cache.h"
#include "ui/scene/text_cache.h"
#include "ui/workspace/workspace.h"

#include <QTimer>
#include <QWidget>

class QLabel;

namespace graft {

class Gesture;
class Minimap;

/// The node editor's view of a workspace. It paints the scene itself, so a frame costs what is on screen.
class Canvas : public QWidget {
    Q_OBJECT

public:
    explicit Canvas(Workspace& workspace, QWidget* parent = nullptr);
    ~Canvas() override;

    Workspace& workspace() const { return m_workspace; }
    const Camera& camera() const { return m_camera; }
    QRectF visibleArea() const { return m_camera.area(size()); }

    void panBy(QPointF pixels);
    void centreOn(QPointF point);
    /// About the point under `pixel`, or the middle.
    void zoomBy(double factor, std::optional<QPointF> pixel = {});
    void fit();
    /// Through the places that jumps have left.
    void travel(bool backwards);
    bool canTravel(bool backwards) const { return !(backwards ? m_behind : m_ahead).empty(); }
    /// Whether the last frame showed everything as it is now.
    bool isUpToDate() const { return m_picture.isComplete(); }
    void setMinimapVisible(bool visible);

Q_SIGNALS:
    void cameraChanged();
    void placesChanged();
    /// After the first frame that shows a graph.
    void drawn();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    struct Place {
        GraphId graph;
        Viewpoint viewpoint;
    };

    /// By `preferred` if that is in view.
    Viewpoint viewpoint(BoxKey preferred = {}) const;
    /// False if its box is not there.
    bool goTo(const Viewpoint& viewpoint);
    void keepViewpoint();
    void findPlaceAfterLayout();
    void noteDeparture();
    void outdatePicture();
    /// Returns the pixels that moved boxes have changed since the last frame.
    QRect gatherDamage();
    void showGraph();
    void goToStart();
    void bringIntoView(BoxKey key);
    void moveCamera(Camera camera);
    void showNotice(const QString& text, bool isRefusal);
    void placeOverlays();
    void dropGesture();
    void scrollAtBorder();
    EdgeRef edgeAt(QPointF pixel, double reachInPixels) const;

    Workspace& m_workspace;
    Camera m_camera;
    PictureCache m_picture;
    QRectF m_damage;
    TextCache m_texts;
    const Theme* m_paintedTheme = nullptr;
    Viewpoint m_beforeLayout;
    GroupId m_blockBeforeLayout;
    QTimer m_viewpointKeeper;
    std::vector<Place> m_behind;
    std::vector<Place> m_ahead;
    /// From a jump until the frame that shows where it led.
    bool m_isTravelling = false;
    /// The user has not moved the camera, so it may follow the widget's size.
    bool m_atStart = true;
    /// The same for a block that was fitted into the view.
    bool m_fitsBlock = false;
    bool m_hasDrawn = false;
    bool m_showsMinimap = true;
    std::unique_ptr<Gesture> m_gesture;
    QPointF m_mouse;
    QTimer m_borderScroll;
    QWidget* m_breadcrumb;
    Minimap* m_minimap;
    QWidget* m_legend;
    QLabel* m_notice;
    QTimer m_noticeTimer;
};

} // namespace graft
