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

    /// A vector file needs only the sizes of its texts. Short ones of plain letters are then not shaped, and have no
    /// glyphs.
    enum class Purpose : std::uint8_t { Drawing, Measuring };
    explicit TextCache(Purpose purpose = Purpose::Drawing) : m_purpose(purpose) {}

    /// Valid until the next call.
    const Text& get(const QString& text, const QFont& font, double room, Qt::TextElideMode elide);

private:
    /// Of one font.
    struct LetterSizes {
        /// By their ASCII code.
        std::vector<double> widths;
        double ascent = 0;
        double height = 0;
    };

    /// Null unless the text is of ASCII letters, and fits as it is.
    const Text* measurePlain(const QString& text, const QFont& font, quint64 style, double room);

    Purpose m_purpose;
    QHash<std::pair<QString, quint64>, Text> m_texts;
    QHash<quint64, LetterSizes> m_letters;
    Text m_lastPlain;
};

} // namespace graft
