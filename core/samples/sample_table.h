#pragma once

#include "core/io/text_table.h"

#include <array>
#include <string>

namespace graft {

/// The cells of one row that Graft has a use for. Each may be empty.
struct SampleRow {
    enum Column : std::uint8_t { File, OtherFile, Text, OtherText, Label, Score, ColumnCount };

    std::size_t number = 0;
    std::array<std::string, ColumnCount> cells;
    /// Why the row cannot be read, if it cannot.
    std::string fault;
};

/// A `.csv`, `.tsv` or `.jsonl` file with a sample in each row.
class SampleTable {
public:
    /// Throws if no row near the top names a `file` or `text` column.
    explicit SampleTable(const std::filesystem::path& path);

    std::optional<SampleRow> next();
    const std::vector<std::string>& unusedColumns() const { return m_unusedColumns; }

    /// For each column of a SampleRow, its place among the cells, or -1.
    using Places = std::array<qsizetype, SampleRow::ColumnCount>;

private:
    SampleRow fromCells(const QStringList& cells) const;

    bool m_isJson;
    std::optional<TextTable> m_table;
    Places m_places{};
    qsizetype m_width = 0;
    std::vector<std::string> m_unusedColumns;
};

bool isSampleTable(const std::filesystem::path& path);

} // namespace graft
