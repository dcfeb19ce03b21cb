#pragma once

#include "ui/profile/kernel_chart.h"

namespace graft {

/// The kernels of one run along its time, with those of bodies under their node. The wheel zooms, a drag pans, and a
/// double click shows all again.
class Timeline : public KernelChart {
public:
    Timeline();

    std::optional<std::size_t> kernelAt(QPointF position) const override;

protected:
    void arrange() override;
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    QRectF area() const;
    double xOf(double milliseconds) const;
    double timeAt(double x) const;
    QRectF barOf(const KernelCall& call) const;
    void look(double start, double length);
    void paintScale(QPainter& painter) const;

    double m_start = 0;
    double m_length = 1;
    int m_rows = 1;
    double m_heldTime = 0;
};

} // namespace graft
