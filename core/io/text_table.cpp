#include "core/io/text_table.h"

#include "core/base/error.h"
#include "core/io/output_guard.h"

namespace graft {
namespace {

constexpr qsizetype longestRow = 1'000'000;

/// Matches one cell and what ends it. A quote that does not enclose its whole cell is a character like any other.
QRegularExpression cellPattern(std::optional<char> separator, TextTable::Quoting quoting) {
    const QString mark = separator ? QRegularExpression::escape(QString(*separator)) : QString();
    // Programs write tables of tabs without quoting, so there a stray quote must not swallow the rows after it.
    const QString quotable = separator == '\t' ? R"([^"\t])" : R"([^"])";
    QString cell = R"((?<plain>[^\r\n)" + mark + "]*+)";
    if (quoting == TextTable::Quoting::Spreadsheet)
        cell = " *\"(?<quoted>(?:" + quotable + "++|\"\")*+)\" *|" + cell;
    const QString nextCell = separator ? "(?<more>" + mark + ")|" : QString();
    return QRegularExpression("(?:" + cell + ")(?:" + nextCell + R"(\r\n|\r|\n|\z))");
}

} // namespace

TextTable::TextTable(const std::filesystem::path& path, std::optional<char> separator, Quoting quoting)
    : m_path(path), m_file(path), m_cell(cellPattern(separator, quoting)) {
    if (!m_file.open(QIODevice::ReadOnly))
        fail("Cannot read {}: {}.", path.string(), m_file.errorString().toStdString());
    OutputGuard::noteRead(path);
    const QByteArray start = m_file.peek(4);
    const std::optional<QStringConverter::Encoding> marked = QStringConverter::encodingForData(start);
    if (!marked && start.contains('\0'))
        fail("{} is no text, or is UTF-16 with no byte-order mark. Save it as CSV in UTF-8.", path.string());
    m_decoder = QStringDecoder(marked.value_or(QStringConverter::Utf8));
}

void TextTable::readAhead() {
    if (m_text.size() - m_position > longestRow || m_file.atEnd())
        return;
    m_text.remove(0, std::exchange(m_position, 0));
    while (m_text.size() < 2 * longestRow && !m_file.atEnd()) {
        const QByteArray bytes = m_file.read(longestRow);
        if (bytes.isEmpty())
            fail("Cannot read {}: {}.", m_path.string(), m_file.errorString().toStdString());
        m_text += m_decoder(bytes);
    }
    // The matching below does not check this for each cell, which would take long.
    if (!m_text.isValidUtf16())
        fail("{} is no valid text. Save it as CSV in UTF-8.", m_path.string());
}

QStringList TextTable::takeCells() {
    const qsizetype start = m_position;
    QStringList cells;
    for (bool hasMore = true; hasMore;) {
        const QRegularExpressionMatch match = m_cell.match(m_text, m_position, QRegularExpression::NormalMatch,
                                                           QRegularExpression::AnchorAtOffsetMatchOption |
                                                               QRegularExpression::DontCheckSubjectStringMatchOption);
        m_position = match.capturedEnd();
        if (!match.hasMatch() || m_position - start > longestRow)
            fail("{}, row {}: It is longer than a million characters.", m_path.string(), m_rows);
        if (match.hasCaptured("quoted"))
            cells.append(match.captured("quoted").replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', '\n'));
        else
            cells.append(match.captured("plain"));
        hasMore = match.hasCaptured("more");
    }
    return cells;
}

std::optional<TextTable::Row> TextTable::next() {
    const auto isBlank = [](const QString& cell) { return QStringView(cell).trimmed().isEmpty(); };
    for (readAhead(); m_position < m_text.size(); readAhead()) {
        Row row{.number = ++m_rows};
        row.cells = takeCells();
        row.isGarbled = m_decoder.hasError() && row.cells.join("").contains(QChar::ReplacementCharacter);
        if (!std::ranges::all_of(row.cells, isBlank))
            return row;
    }
    return std::nullopt;
}

} // namespace graft
