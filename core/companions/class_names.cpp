#include "core/companions/class_names.h"

#include "core/base/text.h"
#include "core/io/labels.h"

#include <QRegularExpression>

namespace graft {
namespace {

/// From a dictionary as Python prints it: {0: 'person', 1: "men's shirt"}.
std::map<std::int64_t, std::string> namesInPythonText(const std::string& text) {
    static const QRegularExpression entry(R"((\d{1,9})['"]?\s*:\s*(['"])((?:\\.|(?!\2).)*)\2)");
    static const QRegularExpression escape(R"(\\(['"\\]))");
    std::map<std::int64_t, std::string> names;
    for (const QRegularExpressionMatch& match : entry.globalMatch(QString::fromStdString(text)))
        names[match.captured(1).toLongLong()] = match.captured(3).replace(escape, R"(\1)").toStdString();
    return names;
}

} // namespace

ClassNames ClassNames::of(const Companions& companions, std::int64_t expected) {
    ClassNames classes;
    std::string source;
    if (const std::filesystem::path& file = companions.choices().labels; !file.empty()) {
        classes.names = expected > 0 ? readLabels(file, {expected}).names : readLabelList(file);
        source = file.filename().string();
    }
    if (classes.names.empty()) {
        classes.names = namesInPythonText(companions.metadata("names"));
        source = "the model's metadata";
    }
    if (classes.names.empty()) {
        const QJsonObject table = companions.read(Companions::File::Config).value("id2label").toObject();
        for (const auto& [key, name] : table.asKeyValueRange())
            if (const auto index = parseNumber<std::uint32_t>(key.toString().toStdString()))
                classes.names[*index] = name.toVariant().toString().toStdString();
        source = Companions::nameOf(Companions::File::Config);
    }
    if (expected > 0 && classes.count() != expected)
        return {};
    if (expected > 0)
        companions.noteTaken({"labels", formatted("({})", counted(classes.names.size(), "name")), source});
    return classes;
}

std::string ClassNames::nameOf(std::int64_t index) const {
    const auto found = names.find(index);
    return found == names.end() ? std::string() : found->second;
}

} // namespace graft
