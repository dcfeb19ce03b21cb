#pragma once

#include <QFile>
#include <QRegularExpression>
#include <QStringDecoder>

#include <filesystem>
#include <optional>

namespace graft {

/// Reads the rows of a table of text one at a time, so that its length costs no memory. Cells may be quoted as
/// spreadsheets quote them, and lines may end in LF, CRLF or CR.
class TextTable {
public:
    struct Row {
        /// From 1, as a spreadsheet counts them.
        std::size_t number = 0;
        QStringList cells;
        /// It has bytes that are no UTF-8.
        bool isGarbled = false;
    };

    enum class Quoting : std::uint8_t { Spreadsheet, None };

    /// With no separator, each row is one cell. Throws if the file cannot be read.
    TextTable(const std::filesystem::path& path, std::optional<char> separator, Quoting quoting = Quoting::Spreadsheet);

    /// Skips blank rows. Throws for a row of more than a million characters.
    std::optional<Row> next();

private:
    void readAhead();
    QStringList takeCells();

    std::filesystem::path m_path;
    QFile m_file;
    QStringDecoder m_decoder;
    QRegularExpression m_cell;
    QString m_text;
    qsizetype m_position = 0;
    std::size_t m_rows = 0;
};

} // namespace graft
