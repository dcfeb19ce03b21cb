#pragma once

#include <QPixmap>
#include <QWidget>

namespace graft {

class Canvas;

/// The whole graph in a corner of the canvas. Graphs are far taller than wide, so each axis has its own scale.
class Minimap : public QWidget {
public:
    explicit Minimap(Canvas& canvas);

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void forgetPicture();
    void drawPicture();
    QTransform fromScene() const;

    Canvas& m_canvas;
    QPixmap m_picture;
};

} // namespace graft
