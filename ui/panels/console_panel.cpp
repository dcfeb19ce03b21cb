#include "ui/panels/console_panel.h"

#include "core/edit/command_help.h"
#include "core/model/naming.h"
#include "ui/commands/suggestions.h"
#include "ui/look/display_text.h"
#include "ui/look/name_picker.h"
#include "ui/look/theme.h"

#include <QFontDatabase>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QVBoxLayout>

namespace graft {

namespace {

/// For the words "help", or "help COMMAND".
std::string helpText(const Words& words) {
    if (words.size() == 1)
        return helpOfAllCommands();
    const Command& command = requireCommand(words[1]);
    return formatted("{}\nExample: {}\n", helpOfCommand(command), command.example);
}

} // namespace

ConsolePanel::ConsolePanel() : m_log(new QPlainTextEdit), m_entry(new QLineEdit) {
    m_log->setObjectName("consoleLog");
    m_log->setAccessibleName("Log of edits");
    m_log->setReadOnly(true);
    m_log->setMaximumBlockCount(5000);
    m_log->setPlaceholderText("Each edit is listed here with its notes.");
    m_entry->setObjectName("console");
    m_entry->setAccessibleName("Command");
    m_entry->setMaxLength(INT32_MAX);
    m_entry->setPlaceholderText("A command, such as set-batch 4; or help, or help COMMAND");
    m_entry->installEventFilter(this);
    setFocusProxy(m_entry);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(8, 6, 8, 6);
    column->setSpacing(4);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_log, m_entry}) {
        widget->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        column->addWidget(widget);
    }
    connect(m_entry, &QLineEdit::returnPressed, this, &ConsolePanel::enter);
    new NamePicker(*m_entry, NamePicker::Scope::LastWord, {[this] { return completions(); }});
}

/// What may stand for the word that is being typed.
QStringList ConsolePanel::completions() const {
    const QString text = m_entry->text();
    Words before;
    try {
        before = splitWords(text.left(text.lastIndexOf(' ') + 1).toStdString());
    } catch (const Error&) {
        return {}; // A quote is still open.
    }
    QStringList names;
    if (before.empty() || before.front() == "help") {
        for (const Command& command : commandTable())
            names.append(QString::fromUtf8(command.name));
        return names;
    }
    if (const Parameter* parameter = nextParameter(before))
        names = namesFor(*workspace(), *parameter);
    if (const Command* command = findCommand(before.front()); command && text.section(' ', -1).startsWith('-')) {
        for (const CommandOption& option : command->options)
            names.append(QString::fromUtf8(option.name));
    }
    return names;
}

void ConsolePanel::attach(Workspace& workspace) {
    watch(workspace.commands(), &CommandRunner::performed,
          [this](const QString& line, const QStringList& notes, bool failed) {
              print("› " + line, Theme::current().text);
              for (const QString& note : notes)
                  print("  " + note, failed ? Theme::current().error : Theme::current().dim);
          });
    watch(workspace.verifier(), &Verifier::finished, [this](const Verification& verification) {
        const bool failed = verification.result == Verification::Result::Failed;
        print(toDisplayText(failed
                                ? formatted("  \"{}\" fails the verification. {}", verification.line, verification.text)
                                : "  " + verification.text),
              failed ? Theme::current().error : Theme::current().dim);
    });
}

void ConsolePanel::refresh() {
    m_entry->setEnabled(workspace() != nullptr);
    m_log->clear();
    if (!workspace())
        return;
    for (const std::string& line : workspace()->document().commands())
        print("› " + toDisplayText(line), Theme::current().text);
}

void ConsolePanel::print(const QString& text, const QColor& colour) {
    QTextCharFormat format;
    format.setForeground(colour);
    QTextCursor end(m_log->document());
    end.movePosition(QTextCursor::End);
    end.insertText((m_log->document()->isEmpty() ? "" : "\n") + text, format);
    m_log->verticalScrollBar()->setValue(m_log->verticalScrollBar()->maximum());
}

void ConsolePanel::enter() {
    const QString text = m_entry->text().trimmed();
    if (text.isEmpty() || !workspace())
        return;
    m_entered.removeAll(text);
    m_entered.append(text);
    m_recalled = m_entered.size();
    m_entry->clear();
    try {
        Words words = splitWords(text.toStdString());
        if (!words.empty() && words.front() == "help") {
            print(QString::fromStdString(helpText(words)).chopped(1), Theme::current().dim);
        } else if (!words.empty()) {
            // Names are those of the graph in view, but a command that takes none is for the whole model.
            const CommandLine line = CommandLine::parse(words);
            if (workspace()->graph() != workspace()->model().main() && !line.options.contains("--in") &&
                !line.arguments.empty())
                words.insert_range(words.begin() + 1,
                                   Words{"--in", graphPath(workspace()->model(), workspace()->graph())});
            workspace()->commands().start(
                withPaths(words, [folder = workspace()->userFolder()](const std::filesystem::path& path) {
                    return folder / path;
                }));
        }
    } catch (const Error& error) {
        print("› " + text, Theme::current().text);
        print("  " + toDisplayText(error.what()), Theme::current().error);
    }
}

bool ConsolePanel::eventFilter(QObject* watched, QEvent* event) {
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key != Qt::Key_Up && key != Qt::Key_Down)
        return Panel::eventFilter(watched, event);
    m_recalled = std::clamp<qsizetype>(m_recalled + (key == Qt::Key_Up ? -1 : 1), 0, m_entered.size());
    m_entry->setText(m_entered.value(m_recalled));
    return true;
}

} // namespace graft
