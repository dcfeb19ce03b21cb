#pragma once

#include <QWidget>

namespace graft {

/// A row for each candidate: its name, a bar for its probability, and that as a number.
class ScoreBars : public QWidget {
public:
    struct Row {
        QString name;
        double probability = 0;
        /// Of the bar. If it is not valid, the theme's accent.
        QColor colour;
    };

    ScoreBars();
    void show(QList<Row> rows);
    const QList<Row>& rows() const { return m_rows; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    int rowHeight() const { return fontMetrics().height() + 7; }

    QList<Row> m_rows;
};

} // namespace graft
