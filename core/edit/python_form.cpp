#include "core/edit/python_form.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/edit/command_line.h"

#include <QJsonDocument>
#include <QRegularExpression>

namespace graft {
namespace {

/// A string of JSON is one of Python too.
std::string pythonString(const std::string& text) {
    const QByteArray list = QJsonDocument(QJsonArray{json(text)}).toJson(QJsonDocument::Compact);
    return list.sliced(1, list.size() - 2).toStdString();
}

/// Only a whole number in its plainest form is sure to be spelt the same when Python hands it back.
std::string pythonArgument(const Parameter& parameter, const std::string& word) {
    static const QRegularExpression wholeNumber(R"(\A(0|-?[1-9][0-9]{0,17})\z)");
    const bool takesNumber = parameter.type == Parameter::Type::Integer || parameter.type == Parameter::Type::Number ||
                             parameter.type == Parameter::Type::Word;
    return takesNumber && wholeNumber.match(json(word)).hasMatch() ? word : pythonString(word);
}

std::string pythonOptionValue(const CommandOption& option, const Words& values) {
    if (option.isSwitch())
        return "True";
    const std::string items =
        joined(values, ", ", [&option](const std::string& word) { return pythonArgument(option.value, word); });
    return values.size() == 1 ? items : "[" + items + "]";
}

/// None for a line that no method takes.
std::optional<std::string> pythonMethodCall(const Words& words) {
    const auto isUtf8 = [](const std::string& word) { return QByteArrayView(word).isValidUtf8(); };
    if (words.empty() || !std::ranges::all_of(words, isUtf8))
        return std::nullopt;
    const CommandLine line = CommandLine::parse(words);
    Words arguments;
    for (const auto& [place, word] : std::views::enumerate(line.arguments))
        arguments.push_back(pythonArgument(*line.command->parameterAt(place), word));
    for (const auto& [name, values] : line.options) {
        const CommandOption& option = *line.command->option(name);
        if (values.size() > 1 && !option.value.repeats)
            return std::nullopt;
        arguments.push_back(pythonName(option.name) + "=" + pythonOptionValue(option, values));
    }
    return formatted("model.{}({})", pythonName(line.command->name), joined(arguments, ", "));
}

/// As a step does that took an array or a model from Python's memory.
bool readsMissingFile(const std::string& line) {
    bool isMissing = false;
    const auto look = [&isMissing](const Parameter& parameter, std::string& word) {
        if (std::error_code unknown; parameter.isFile() && !std::filesystem::exists(word, unknown))
            isMissing = true;
    };
    try {
        CommandLine::parse(splitWords(line)).forEachWord(look);
    } catch (const Error&) {
        return false; // Another version of Graft wrote the line.
    }
    return isMissing;
}

} // namespace

std::string pythonName(std::string_view name) {
    static const Words keywords =
        splitWords("and as assert async await break class continue def del elif else except finally for from global if "
                   "import is lambda nonlocal not or pass raise return try while with yield");
    if (name == graphOption().name)
        return "graph";
    std::string spelt(name.starts_with("--") ? name.substr(2) : name);
    std::ranges::replace(spelt, '-', '_');
    return std::ranges::contains(keywords, spelt) ? spelt + "_" : spelt;
}

std::string pythonCall(const std::string& line) {
    std::string plainCall = formatted("model.edit({})", pythonString(line));
    try {
        return pythonMethodCall(splitWords(line)).value_or(plainCall);
    } catch (const Error&) {
        return plainCall; // Another version of Graft wrote the line.
    }
}

std::string pythonScript(const std::filesystem::path& model, const std::vector<std::string>& lines) {
    std::string script = "import onnx_graft as graft\n\n";
    if (model.empty())
        script += "model = graft.open(ORIGINAL)  # The file that these edits start from has been replaced.\n";
    else
        script += formatted("model = graft.open({})\n", pythonString(model.string()));
    for (const std::string& line : lines) {
        script += pythonCall(line);
        script += readsMissingFile(line) ? "  # Its file is gone. Pass the data in its place.\n" : "\n";
    }
    return script;
}

} // namespace graft
