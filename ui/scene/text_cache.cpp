#include "ui/scene/text_cache.h"

#include "ui/look/eliding.h"

#include <QTextLayout>

namespace graft {

const TextCache::Text* TextCache::measurePlain(const QString& text, const QFont& font, quint64 style, double room) {
    constexpr char16_t asciiCount = 128;
    LetterSizes& letters = m_letters[style];
    if (letters.widths.empty()) {
        const QFontMetricsF metrics(font);
        for (char16_t code = 0; code < asciiCount; ++code)
            letters.widths.push_back(metrics.horizontalAdvance(QChar(code)));
        letters.ascent = metrics.ascent();
        letters.height = metrics.ascent() + metrics.descent();
    }
    double width = 0;
    for (const QChar letter : text) {
        if (letter.unicode() >= asciiCount)
            return nullptr;
        width += letters.widths[letter.unicode()];
    }
    if (width > room)
        return nullptr;
    m_lastPlain = {text, width, letters.ascent, letters.height};
    return &m_lastPlain;
}

const TextCache::Text& TextCache::get(const QString& text, const QFont& font, double room, Qt::TextElideMode elide) {
    constexpr qsizetype maxKept = 5000;
    if (m_texts.size() > maxKept)
        m_texts.clear();
    const auto pixels = static_cast<quint64>(std::clamp(room + 0.5, 0.0, 1e5));
    const quint64 style = font.pixelSize() << 4 | font.bold() << 3 | font.italic() << 2 | elide;
    if (const Text* plain = m_purpose == Purpose::Measuring ? measurePlain(text, font, style, room) : nullptr)
        return *plain;
    Text& entry = m_texts[{text, pixels << 16 | style}];
    if (entry.height > 0)
        return entry;
    entry.fitted = elided(QFontMetricsF(font), text, elide, static_cast<double>(pixels) + 0.5);
    QTextLayout layout(entry.fitted, font);
    layout.beginLayout();
    const QTextLine line = layout.createLine();
    layout.endLayout();
    entry.width = line.horizontalAdvance();
    entry.baseline = line.ascent();
    entry.height = std::max(1.0, line.ascent() + line.descent());
    entry.glyphs = layout.glyphRuns();
    return entry;
}

} // namespace graft
