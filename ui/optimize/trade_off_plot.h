#pragma once

#include "core/quantize/quantize_findings.h"

#include <QWidget>

namespace graft {

/// A dot for each version: its loss against its latency, with the line of what is allowed.
class TradeOffPlot : public QWidget {
public:
    TradeOffPlot();

    /// Told of the version whose dot is clicked.
    std::function<void(std::size_t)> onChosen;

    /// It hides itself if no two versions have both figures.
    void show(const QuantizeFindings* findings, std::size_t chosen);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    struct Dot {
        std::size_t version = 0;
        QString title;
        double latencyMs = 0;
        double loss = 0;
        bool holdsLoss = true;
    };

    QRectF area() const;
    double yOf(double loss) const;
    QPointF placeOf(const Dot& dot) const;
    void paintAxes(QPainter& painter) const;

    std::vector<Dot> m_dots;
    std::size_t m_chosen = 0;
    double m_allowedLoss = 0;
    double m_highestLoss = 1;
    double m_longestMs = 1;
};

} // namespace graft
