#pragma once

#include "ui/profile/kernel_chart.h"

namespace graft {

/// Each kernel's FLOP/s against its FLOPs per byte, under the roof that the machine's peaks make.
class Roofline : public KernelChart {
public:
    struct LegendRow {
        /// The slowest of its kind.
        std::size_t kernel = 0;
        QRectF rect;
    };

    Roofline();

    std::optional<std::size_t> kernelAt(QPointF position) const override;
    /// A kind that finds no room between the dots is left out.
    std::vector<LegendRow> legend() const;

protected:
    void arrange() override;
    void paintEvent(QPaintEvent* event) override;

private:
    struct Point {
        std::size_t kernel = 0;
        /// Its x and y are powers of ten.
        QPointF place;
    };

    QRectF area() const;
    QPointF onScreen(QPointF place) const;
    double radiusOf(const Point& point) const;
    std::span<const Point> drawnPoints() const;
    void paintScales(QPainter& painter) const;
    void paintRoof(QPainter& painter, const Peaks& peaks) const;
    void paintLegend(QPainter& painter) const;

    /// The slowest last.
    std::vector<Point> m_points;
    QRectF m_range;
};

} // namespace graft
