#include "core/evaluation/label_matching.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/companions/setting_reader.h"

#include <QRegularExpression>

namespace graft {
namespace {

/// Folders have underscores where names have spaces.
QString comparable(QString name) {
    return name.replace('_', ' ').simplified().normalized(QString::NormalizationForm_C).toCaseFolded();
}

/// Spreadsheets and pandas write 3 as "3.0" or "3,00".
std::optional<std::int64_t> wholeNumberIn(const QString& label) {
    static const QRegularExpression whole(R"(^([-+]?\d{1,15})(?:[.,]0{1,2}|\.0+)?$)");
    const QRegularExpressionMatch match = whole.match(label);
    return match.hasMatch() ? std::optional(match.captured(1).toLongLong()) : std::nullopt;
}

} // namespace

LabelMatcher::LabelMatcher(const Companions& companions, std::int64_t classCount) : m_classCount(classCount) {
    SettingReader settings(companions, {});
    const std::string form = lowerCase(settings.text("labels_are"));
    if (form == "names")
        m_form = Form::Names;
    else if (form == "numbers")
        m_form = Form::Numbers;
    else if (!form.empty())
        settings.refuse("labels_are", "is neither names nor numbers");
    for (const auto& [index, name] : ClassNames::of(companions, classCount).names) {
        const QString whole = QString::fromStdString(name);
        m_byWholeName[comparable(whole)].push_back(index);
        for (const QString& part : whole.split(','))
            if (std::vector<std::int64_t>& classes = m_byPartOfName[comparable(part)];
                !std::ranges::contains(classes, index))
                classes.push_back(index);
    }
}

std::int64_t LabelMatcher::classOf(const std::string& label) {
    const QString name = comparable(QString::fromStdString(label));
    std::vector<std::int64_t> named;
    for (const auto* table : {&m_byPartOfName, &m_byWholeName})
        if (m_form != Form::Numbers && table->contains(name))
            named = table->at(name);
    const std::optional<std::int64_t> number = m_form == Form::Names ? std::nullopt : wholeNumberIn(name);
    const bool isIndex = number && *number >= 0 && *number < m_classCount;

    if (named.size() > 1)
        fail("The label \"{}\" names the classes {}. Give its number.", label,
             joined(named, " and ", [](std::int64_t index) { return std::to_string(index); }));
    if (!named.empty() && isIndex && named.front() != *number)
        fail("The label \"{}\" is both the number of a class and the name of class {}. Set labels_are=names or "
             "labels_are=numbers.",
             label, named.front());
    if (!named.empty())
        return named.front();
    m_hasSeenZero = m_hasSeenZero || number == 0;
    m_hasSeenCount = m_hasSeenCount || number == m_classCount;
    if (isIndex)
        return *number;
    if (number)
        fail("The label {} is no class of the model, whose classes run from 0 to {}.", *number, m_classCount - 1);
    if (m_byWholeName.empty())
        fail("The label \"{}\" is a name, and the model's classes have none. Give them a file of labels.", label);
    Suggestions nearest(label);
    for (const QString& known : m_byPartOfName | std::views::keys)
        nearest.consider(known.toStdString());
    fail("The label \"{}\" is no class of the model.{}", label, nearest.sentence());
}

void LabelMatcher::requireCountedFromZero() const {
    if (m_hasSeenCount && !m_hasSeenZero && m_form != Form::Numbers)
        fail("The labels go up to {} and none is 0, so they seem to count from 1, where the model's classes count from "
             "0. "
             "Lower each by one, or set labels_are=numbers if they are right.",
             m_classCount);
}

std::vector<std::string> labelsOfRows(const std::string& text, std::size_t rowCount) {
    std::vector<std::string> labels;
    for (const std::string_view part : splitList(text, ','))
        labels.emplace_back(part);
    if (rowCount > 1 && labels.size() == rowCount)
        return labels;
    // A name may have commas too, and a number a decimal comma.
    const auto isNumber = [](const std::string& label) {
        return wholeNumberIn(QString::fromStdString(label)).has_value();
    };
    if (rowCount > 1 && labels.size() > 1 && !isNumber(text) && std::ranges::all_of(labels, isNumber))
        fail("There are {} for a batch of {}.", counted(labels.size(), "label"), rowCount);
    labels.assign(rowCount, text);
    return labels;
}

} // namespace graft
