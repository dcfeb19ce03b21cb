#pragma once

#include <QFont>
#include <QGlyphRun>
#include <QHash>

namespace graft {

/// Texts repeat from box to box and frame to frame, and shaping one takes far longer than drawing it.
class TextCache {
public:
    struct Text {
        QString fitted;
        double width = 0;
        /// From the top of the line.
        double baseline = 0;
        double height = 0;
        QList<QGlyphRun> glyphs;
    };

    /// Valid until the next call.
    const Text& get(const QString& text, const QFont& font, double room, Qt::TextElideMode elide);

private:
    QHash<std::pair<QString, quint64>, Text> m_texts;
};

} // namespace graft
