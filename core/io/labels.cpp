#include "core/io/labels.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/datum_files.h"
#include "core/io/onnx_text.h"
#include "core/io/text_lines.h"
#include "core/tensor/slice.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace graft {
namespace {

using NamesByClass = std::map<std::int64_t, std::string>;

std::int64_t classCount(const NamesByClass& names) {
    return names.empty() ? 0 : names.rbegin()->first + 1;
}

std::string labelText(const QJsonValue& name, std::int64_t index, const std::string& file) {
    if (!name.isString())
        fail("In {}, the label of class {} is not text.", file, index);
    return name.toString().toStdString();
}

NamesByClass namesOfJson(const QJsonDocument& json, const std::string& file) {
    NamesByClass names;
    if (json.isArray()) {
        for (const QJsonValue name : json.array()) {
            const std::int64_t index = classCount(names);
            names[index] = labelText(name, index, file);
        }
        return names;
    }
    const bool hasTable = json["id2label"].isObject();
    const QJsonObject table = hasTable ? json["id2label"].toObject() : json.object();
    for (const QString& key : table.keys()) {
        const std::optional<std::uint32_t> index = parseNumber<std::uint32_t>(key.toStdString());
        if (!index && !hasTable)
            fail("{} is JSON with no \"id2label\", so it names no classes.", file);
        if (!index)
            fail("In {}, \"id2label\" has the key \"{}\", which is not the number of a class.", file,
                 key.toStdString());
        names[*index] = labelText(table[key], *index, file);
    }
    return names;
}

enum class BlankLines : std::uint8_t { Skipped, AreUnnamedClasses };

/// No line is a comment, since "#" is a class of any model that reads characters.
NamesByClass namesOfLines(const std::string& text, BlankLines blankLines) {
    NamesByClass names;
    std::int64_t index = 0;
    for (const TextLine& line : splitLines(text)) {
        const QString name = QString::fromStdString(line.text).trimmed();
        if (!name.isEmpty())
            names[index] = name.toStdString();
        if (!name.isEmpty() || blankLines == BlankLines::AreUnnamedClasses)
            ++index;
    }
    return names;
}

std::optional<std::size_t> axisOfSize(const Dims& dims, std::int64_t size) {
    const std::size_t last = TableShape(dims).across;
    if (last < dims.size() && dims[last] == size)
        return last;
    if (size > 1 && std::ranges::count(dims, size) == 1)
        return static_cast<std::size_t>(std::ranges::find(dims, size) - dims.begin());
    return std::nullopt;
}

/// The ways to read the file, the likeliest first.
std::vector<NamesByClass> readingsOf(const std::filesystem::path& path) {
    const std::string text = readTextFile(path);
    QJsonParseError error;
    const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(text), &error);
    if (!json.isNull())
        return {namesOfJson(json, path.string())};
    if (hasExtension(path, ".json"))
        fail("{} is not JSON: {} at byte {}.", path.string(), error.errorString().toStdString(), error.offset);
    if (text.contains('\0') || !QByteArrayView(text).isValidUtf8())
        fail("{} is not UTF-8 text. Save it as UTF-8.", path.string());
    return {namesOfLines(text, BlankLines::Skipped), namesOfLines(text, BlankLines::AreUnnamedClasses)};
}

std::vector<NamesByClass> filledReadingsOf(const std::filesystem::path& path) {
    std::vector<NamesByClass> readings = readingsOf(path);
    if (readings.front().empty())
        fail("{} holds no labels.", path.string());
    return readings;
}

} // namespace

std::map<std::int64_t, std::string> readLabelList(const std::filesystem::path& path) {
    return filledReadingsOf(path).front();
}

ClassLabels readLabels(const std::filesystem::path& path, const Dims& dims) {
    std::vector<NamesByClass> readings = filledReadingsOf(path);
    for (NamesByClass& names : readings)
        if (const std::optional<std::size_t> axis = axisOfSize(dims, classCount(names)))
            return {*axis, std::move(names)};
    const std::int64_t count = classCount(readings.front());
    const bool isAmbiguous = count > 1 && std::ranges::contains(dims, count);
    fail("{} has {}, and {} of the value, which is {}, has that size.", path.string(), counted(count, "label"),
         isAmbiguous ? "more than one axis" : "no axis", dimsText(dims));
}

} // namespace graft
