#pragma once

#include <QWidget>

namespace graft {

/// Numbers along an axis, as bars or lines. Where several fall on a pixel, their whole range is drawn.
class Plot : public QWidget {
public:
    struct Series {
        QString name;
        QColor colour;
        /// What is not finite leaves a gap.
        std::vector<double> values;
        /// If there are any, each point is a range from these up to `values`.
        std::vector<double> lows;
    };
    struct Tick {
        double value = 0;
        QString text;
    };
    struct Content {
        std::vector<Series> series;
        bool isBars = false;
        /// Under the two ends.
        QString first;
        QString last;
        /// In place of those: one under each number, as far as they fit.
        QStringList labels;
        QString unit;
        /// The marks of the vertical scale. With none, the plot makes three in a few digits each.
        std::vector<Tick> ticks;
        std::optional<std::size_t> marked;
        std::function<QString(std::size_t)> textAt;
        std::function<void(std::size_t)> onClick;
    };

    explicit Plot(const QString& name);
    void show(Content content);
    void mark(std::optional<std::size_t> index);
    const Content& content() const { return m_content; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    std::size_t count() const { return m_content.series.empty() ? 0 : m_content.series.front().values.size(); }
    bool hasScale() const { return height() > 80; }
    std::vector<Tick> ticks() const;
    QRectF area() const;
    double xOf(double index) const;
    double yOf(double value) const;
    std::size_t indexAt(double x) const;
    void paintEnds(QPainter& painter, const QRectF& under) const;
    void paintSeries(QPainter& painter, const Series& series) const;

    Content m_content;
    double m_lowest = 0;
    double m_highest = 1;
    /// The room for the texts of the ticks.
    int m_scaleWidth = 0;
};

} // namespace graft
