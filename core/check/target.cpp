#include "core/check/target.h"

#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/io/pending_file.h"
#include "core/io/text_lines.h"
#include "core/model/element_type.h"

#include <QDir>
#include <QRegularExpression>

namespace graft {
namespace {

int wholeNumber(std::string_view text) {
    const std::optional<int> number = parseNumber<int>(text);
    if (!number || *number < 0)
        fail("\"{}\" is not a whole number.", trimmed(text));
    return *number;
}

/// In lower case. The list may be written as in Python or JSON, with brackets and quotes.
std::vector<std::string> listedWords(const QString& list) {
    static const QRegularExpression separator(R"([,;\s"'\[\]]+)");
    std::vector<std::string> words;
    for (const QString& word : list.toLower().remove("ai.onnx::").split(separator, Qt::SkipEmptyParts))
        words.push_back(word.toStdString());
    return words;
}

/// A word with a stray character would match no op, and so quietly change what the target takes.
std::vector<std::string> opNames(const QString& list) {
    static const QRegularExpression form(R"(^([\w.-]+::)?([\w.:-]+|\*)$)",
                                         QRegularExpression::UseUnicodePropertiesOption);
    const std::vector<std::string> words = listedWords(list);
    for (const std::string& word : words) {
        const QString name = QString::fromStdString(word);
        if (name.contains(QChar::ReplacementCharacter))
            fail("The line is not UTF-8. Save the target in that encoding.");
        if (!name.contains(form))
            fail("\"{}\" is not the name of an op.", word);
    }
    return words;
}

std::set<int> typesIn(const QString& list) {
    std::set<int> types;
    for (const std::string& word : listedWords(list)) {
        if (!findElementType(word))
            fail("\"{}\" is no element type.", word);
        types.insert(findElementType(word)->number);
    }
    return types;
}

std::set<int> numbersIn(const QString& list) {
    return {std::from_range, listedWords(list) | std::views::transform(wholeNumber)};
}

void addTypes(std::optional<std::set<int>>& types, const QString& list) {
    std::set<int> all = types.value_or(std::set<int>());
    all.insert_range(typesIn(list));
    types = std::move(all);
}

/// From "OP, OP = ITEM, ITEM".
void addForOps(std::map<std::string, std::set<int>>& byOp, const QString& text,
               std::set<int> (*readItems)(const QString&)) {
    const QStringList sides = text.split('=');
    if (sides.size() != 2)
        fail("It should have ops, then \"=\", and then what holds for them.");
    const std::set<int> items = readItems(sides[1]);
    for (const std::string& op : opNames(sides[0]))
        byOp[op].insert_range(items);
}

bool isYes(const QString& key, const std::string& value) {
    const std::string word = lowerCase(value);
    if (word != "yes" && word != "true" && word != "no" && word != "false")
        fail("{} is yes or no, and not \"{}\".", key.toStdString(), value);
    return word == "yes" || word == "true";
}

void readSetting(Target& target, const std::string& line) {
    static const QRegularExpression form(R"(^([\w -]+?)\s*[:=]\s*([^#]*?)\s*(#.*)?$)");
    const QRegularExpressionMatch match = form.match(QString::fromStdString(line));
    if (!match.hasMatch())
        fail("It should read \"KEY: VALUE\".");
    const QString key = match.captured(1).toLower().replace(QRegularExpression("[ _]"), "-");
    const std::string value = match.captured(2).toStdString();

    if (key == "name") {
        target.name = value;
    } else if (key == "ops") {
        if (!target.ops)
            target.ops.emplace();
        target.ops->insert_range(opNames(match.captured(2)));
    } else if (key == "not-ops") {
        target.forbiddenOps.insert_range(opNames(match.captured(2)));
    } else if (key == "types") {
        addTypes(target.types, match.captured(2));
    } else if (key == "opset") {
        const std::size_t dash = value.find('-');
        target.lowestOpset = dash == std::string::npos ? 0 : wholeNumber(value.substr(0, dash));
        target.highestOpset = wholeNumber(value.substr(dash + 1));
        if (target.lowestOpset > target.highestOpset)
            fail("The lower opset goes first.");
    } else if (key == "max-rank") {
        target.highestRank = wholeNumber(value);
    } else if (key == "static-shapes") {
        target.staticShapes = isYes(key, value);
    } else if (key == "version") {
        target.version = value;
    } else if (key == "source") {
        target.source += (target.source.empty() ? "" : " ") + value;
    } else if (key == "provider") {
        target.provider = value;
    } else if (key == "op-types") {
        addForOps(target.typesOfOp, match.captured(2), typesIn);
    } else if (key == "op-ranks") {
        addForOps(target.ranksOfOp, match.captured(2), numbersIn);
    } else if (key == "constant-inputs") {
        addForOps(target.constantInputsOfOp, match.captured(2), numbersIn);
    } else if (key == "quantized-types") {
        addTypes(target.quantizedTypes, match.captured(2));
    } else if (key == "symmetric-quantization") {
        target.needsSymmetricQuantization = isYes(key, value);
    } else if (key == "bodies") {
        target.takesBodies = isYes(key, value);
    } else if (key == "sizes-on-cpu") {
        target.leavesSizesToCpu = isYes(key, value);
    } else {
        fail("There is no key \"{}\". There are name, version, source, provider, ops, not-ops, types, opset, max-rank, "
             "static-shapes, bodies, op-types, op-ranks, constant-inputs, quantized-types, symmetric-quantization and "
             "sizes-on-cpu.",
             key.toStdString());
    }
}

Target parseTarget(Target target, const std::string& text, const std::string& origin) {
    std::multimap<int, std::string> mistakes;
    for (const TextLine& line : textLines(text, origin)) {
        try {
            readSetting(target, withPlainPunctuation(line.text));
        } catch (const Error& error) {
            mistakes.emplace(line.number, error.what());
        }
    }
    if (!mistakes.empty())
        throw LineErrors(origin, mistakes);
    return target;
}

} // namespace

Target readTarget(const std::filesystem::path& path) {
    return parseTarget({path, path.stem().string()}, readFile(path), path.string());
}

std::vector<std::string> builtInTargetNames() {
    std::vector<std::string> names;
    for (const QFileInfo& entry : QDir(":/targets").entryInfoList({"*.target"}))
        names.push_back(entry.baseName().toStdString());
    return names;
}

std::optional<Target> builtInTarget(std::string_view name) {
    const std::string key = lowerCase(name);
    QFile file(QString::fromStdString(formatted(":/targets/{}.target", key)));
    if (!std::ranges::contains(builtInTargetNames(), key) || !file.open(QFile::ReadOnly))
        return std::nullopt;
    return parseTarget({}, file.readAll().toStdString(), key);
}

Target findTarget(const std::string& nameOrFile) {
    std::error_code unreadable;
    const bool exists =
        std::filesystem::exists(nameOrFile, unreadable) && !std::filesystem::is_directory(nameOrFile, unreadable);
    if (exists || nameOrFile.find_first_of("./") != std::string::npos)
        return readTarget(nameOrFile);
    if (std::optional<Target> target = builtInTarget(nameOrFile))
        return std::move(*target);
    fail("\"{}\" is neither a file nor a built-in target. Those are: {}.", nameOrFile,
         joined(builtInTargetNames(), ", "));
}

} // namespace graft
