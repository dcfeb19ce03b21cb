#include "core/samples/sample_table.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/datum_files.h"

#include <QJsonDocument>
#include <QJsonObject>

namespace graft {
namespace {

/// For each column, its own name and then those that data sets use for it.
const std::array<QStringList, SampleRow::ColumnCount>& columnNames() {
    static const std::array<QStringList, SampleRow::ColumnCount> names{
        {{"file", "file_name", "filename", "path", "image", "audio"},
         {"other_file"},
         {"text", "sentence1", "text1", "question", "question1", "premise", "query", "sentence"},
         {"other_text", "sentence2", "text2", "text_pair", "question2", "hypothesis", "context", "passage"},
         {"label", "labels", "class", "target"},
         {"score", "similarity"}}};
    return names;
}

QStringList plainNames(QStringList headings) {
    for (QString& heading : headings)
        heading = heading.simplified().toLower().replace(' ', '_');
    return headings;
}

SampleTable::Places placesAmong(const QStringList& names) {
    SampleTable::Places places{};
    for (auto&& [place, spellings] : std::views::zip(places, columnNames())) {
        const auto found = std::ranges::find_first_of(spellings, names);
        place = found == spellings.end() ? -1 : names.indexOf(*found);
    }
    if (places[SampleRow::OtherText] < 0 && names.value(places[SampleRow::Text]) == "question")
        places[SampleRow::OtherText] = names.indexOf("sentence");
    return places;
}

bool namesAnInput(const SampleTable::Places& places) {
    return places[SampleRow::File] >= 0 || places[SampleRow::Text] >= 0;
}

struct TableHeader {
    std::optional<char> separator;
    std::size_t row = 0;
    QStringList names;
    std::ptrdiff_t knownColumns = 0;
};

/// The first row near the top that names the most columns, with the separator that makes it do so.
TableHeader findHeader(const std::filesystem::path& path) {
    constexpr int rowsSearched = 20;
    TableHeader best;
    // No separator comes first: in a table of one column, a comma is part of the text.
    for (const std::optional<char> separator : std::array<std::optional<char>, 5>{std::nullopt, ',', ';', '\t', '|'}) {
        TextTable table(path, separator);
        for (int searched = 0; searched < rowsSearched; ++searched) {
            const std::optional<TextTable::Row> row = table.next();
            if (!row)
                break;
            const QStringList names = plainNames(row->cells);
            const SampleTable::Places places = placesAmong(names);
            const std::ptrdiff_t known = std::ranges::count_if(places, [](qsizetype place) { return place >= 0; });
            const bool isBetter = known > best.knownColumns || (known == best.knownColumns && row->number < best.row);
            if (namesAnInput(places) && isBetter)
                best = {separator, row->number, names, known};
        }
    }
    if (best.knownColumns == 0)
        fail("{} has no header that names a \"file\" or \"text\" column, in its first {} rows.", path.string(),
             rowsSearched);
    return best;
}

SampleRow fromJson(const QString& line) {
    QJsonParseError error;
    const QJsonDocument json = QJsonDocument::fromJson(line.toUtf8(), &error);
    if (!json.isObject())
        return {.fault = formatted("It is no JSON object{}.",
                                   json.isNull() ? ": " + error.errorString().toStdString() : "")};
    const QJsonObject object = json.object();
    const QStringList keys = object.keys();
    const SampleTable::Places places = placesAmong(plainNames(keys));
    SampleRow row;
    for (auto&& [cell, place] : std::views::zip(row.cells, places)) {
        if (place < 0)
            continue;
        const QJsonValue value = object[keys[place]];
        if (value.isArray() || value.isObject())
            row.fault = formatted("Its \"{}\" is neither a text nor a number.", keys[place].toStdString());
        cell = value.toVariant().toString().toStdString();
    }
    return row;
}

} // namespace

bool isSampleTable(const std::filesystem::path& path) {
    return isTableFile(path) || hasExtension(path, ".jsonl");
}

SampleTable::SampleTable(const std::filesystem::path& path) : m_isJson(hasExtension(path, ".jsonl")) {
    if (m_isJson) {
        m_table.emplace(path, std::nullopt, TextTable::Quoting::None);
        return;
    }
    const TableHeader header = findHeader(path);
    m_places = placesAmong(header.names);
    m_width = header.names.size();
    for (const auto& [place, name] : std::views::enumerate(header.names))
        if (!name.isEmpty() && !std::ranges::contains(m_places, place))
            m_unusedColumns.push_back(name.toStdString());
    for (const qsizetype place : m_places)
        if (place >= 0 && header.names.count(header.names[place]) > 1)
            fail("{} has two columns called \"{}\".", path.string(), header.names[place].toStdString());
    TextTable& table = m_table.emplace(path, header.separator);
    std::optional<TextTable::Row> row = table.next();
    while (row && row->number < header.row)
        row = table.next();
}

SampleRow SampleTable::fromCells(const QStringList& cells) const {
    SampleRow row;
    for (auto&& [cell, place] : std::views::zip(row.cells, m_places))
        cell = cells.value(place).toStdString();
    if (!cells.mid(m_width).join("").trimmed().isEmpty())
        row.fault = formatted("It has {}, and the header has {}. A text that holds the separator needs quotes.",
                              counted(cells.size(), "cell"), m_width);
    return row;
}

std::optional<SampleRow> SampleTable::next() {
    const std::optional<TextTable::Row> read = m_table ? m_table->next() : std::nullopt;
    if (!read)
        return std::nullopt;
    SampleRow row = m_isJson ? fromJson(read->cells.front()) : fromCells(read->cells);
    row.number = read->number;
    if (read->isGarbled)
        row.fault = "It is not UTF-8 text. Save the table as \"CSV UTF-8\".";
    return row;
}

} // namespace graft
