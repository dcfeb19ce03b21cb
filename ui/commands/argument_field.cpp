#include "ui/commands/argument_field.h"

#include "core/io/state_folder.h"
#include "ui/commands/suggestions.h"
#include "ui/look/name_picker.h"

#include <QCheckBox>
#include <QFileDialog>
#include <QFontDatabase>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace graft {
namespace {

ArgumentField textField(const Words& first, const QString& hint, const std::function<void()>& changed) {
    auto* text = new QPlainTextEdit(first.empty() ? QString() : QString::fromStdString(first.front()));
    text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));

    text->setTabChangesFocus(true);
    text->setPlaceholderText(hint);
    text->setMinimumHeight(70);
    QObject::connect(text, &QPlainTextEdit::textChanged, text, changed);
    return {text, [text] {
                return text->toPlainText().trimmed().isEmpty() ? Words() : Words{text->toPlainText().toStdString()};
            }};
}

ArgumentField fileField(QLineEdit* line, const std::filesystem::path& folder) {
    auto* row = new QWidget;
    auto* browse = new QPushButton("Browse…");
    browse->setAutoDefault(false);
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(line, 1);
    layout->addWidget(browse);
    row->setFocusProxy(line);
    QObject::connect(browse, &QPushButton::clicked, line, [line, folder] {
        if (const QString path = QFileDialog::getOpenFileName(line, "Choose a file", pathText(folder)); !path.isEmpty())
            line->setText(path);
    });
    return {row, [line, folder] {
                return line->text().trimmed().isEmpty() ? Words()
                                                        : Words{(folder / toPath(line->text().trimmed())).string()};
            }};
}

void addPicker(QLineEdit& line, Workspace& workspace, const Parameter& parameter) {
    NamePicker::Scope scope = parameter.repeats ? NamePicker::Scope::LastWord : NamePicker::Scope::WholeText;
    if (parameter.type == Parameter::Type::Expression)
        scope = NamePicker::Scope::InExpression;
    const NamePicker::Source source{
        [&workspace, parameter] { return namesFor(workspace, parameter); },
        [&workspace, parameter](const QString& name) { return detailOfName(workspace, parameter, name); }};
    (new NamePicker(line, scope, source))->addArrow();
}

} // namespace

ArgumentField makeField(Workspace& workspace, const Parameter& parameter, const QString& name, const Words& first,
                        const QString& hint, const std::function<void()>& changed) {
    const auto named = [&name](QWidget* widget) {
        widget->setObjectName(name);
        widget->setAccessibleName(name);
    };
    if (parameter.type == Parameter::Type::Switch) {
        auto* box = new QCheckBox(hint);
        named(box);
        QObject::connect(box, &QCheckBox::toggled, box, changed);
        return {box, [box] { return Words(box->isChecked() ? 1 : 0); }};
    }
    if (parameter.type == Parameter::Type::Text) {
        ArgumentField field = textField(first, hint, changed);
        named(field.widget);
        return field;
    }
    auto* line = new QLineEdit;
    named(line);
    line->setMaxLength(INT32_MAX);
    if (!first.empty())
        line->setText(QString::fromStdString(parameter.repeats ? joinWords(first) : first.front()));
    line->setCursorPosition(0);
    line->setPlaceholderText(hint);
    QObject::connect(line, &QLineEdit::textChanged, line, changed);
    if (parameter.isFile())
        return fileField(line, workspace.document().path().parent_path());
    if (parameter.hasCandidates())
        addPicker(*line, workspace, parameter);
    return {line, [line, repeats = parameter.repeats] {
                const std::string text = line->text().trimmed().toStdString();
                if (text.empty())
                    return Words();
                return repeats ? splitWords(text) : Words{text};
            }};
}

} // namespace graft
