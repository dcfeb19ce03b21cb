#include "ui/commands/command_dialog.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "ui/commands/argument_field.h"
#include "ui/commands/command_preview.h"
#include "ui/commands/suggestions.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QPointer>
#include <QScreen>
#include <QScrollArea>
#include <QVBoxLayout>

namespace graft {
namespace {

QString sentenceCase(QString text) {
    return text.isEmpty() ? text : text.replace(0, 1, text.front().toUpper());
}

QString labelOf(const Parameter& parameter) {
    if (!parameter.label.empty())
        return QString::fromUtf8(parameter.label);
    return sentenceCase(QString::fromUtf8(parameter.name).toLower()) + (parameter.repeats ? "s" : "");
}

QString labelOf(const CommandOption& option) {
    if (!option.value.label.empty())
        return QString::fromUtf8(option.value.label);
    return sentenceCase(QString::fromUtf8(option.name).mid(2).replace('-', ' '));
}

/// What the command's example has for the parameter at that place.
QString hintFor(const Command& command, std::size_t place) {
    const Words arguments = CommandLine::parse(splitWords(command.example)).arguments;
    if (place >= arguments.size())
        return "may be left empty";
    const std::size_t count = command.parameters[place].repeats ? arguments.size() - place : 1;
    return "such as " + toDisplayText(joined(std::span(arguments).subspan(place, count), " "));
}

class CommandDialog : public QDialog {
public:
    CommandDialog(Workspace& workspace, const Command& command, const std::vector<Words>& first, QWidget* parent)
        : QDialog(parent),
          m_workspace(workspace),
          m_command(command),
          m_graph(workspace.graph()),
          m_line(new ElidedLabel({}, Qt::ElideRight)),
          m_effects(plainLabel({})),
          m_outcome(plainLabel({}, "dim")),
          m_convert(new QPushButton),
          m_buttons(new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel)) {
        setObjectName("commandDialog");
        setWindowTitle(titleOf(command));
        setAttribute(Qt::WA_DeleteOnClose);
        m_line->setProperty("role", "dim");
        m_line->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        m_outcome->setObjectName("outcome");
        m_effects->setObjectName("effects");
        m_convert->setObjectName("convert");
        m_convert->hide();
        m_buttons->addButton(m_convert, QDialogButtonBox::ActionRole);
        m_buttons->button(QDialogButtonBox::Ok)->setText("Apply");
        m_buttons->button(QDialogButtonBox::Ok)->setObjectName("apply");
        m_buttons->button(QDialogButtonBox::Ok)->setProperty("role", "primary");
        auto* column = new QVBoxLayout(this);
        column->setSpacing(10);
        column->addWidget(plainLabel(QString::fromUtf8(command.summary)));
        const bool isCode = !command.parameters.empty() && command.parameters.front().type == Parameter::Type::Text;
        column->addLayout(makeForm(first), isCode ? 1 : 0);
        column->addWidget(plainLabel("WHAT WILL CHANGE", "section"));
        column->addWidget(makePreviewArea(), isCode ? 0 : 1);
        column->addWidget(m_line);
        column->addWidget(m_buttons);
        const bool takesLongText =
            isCode || std::ranges::contains(command.parameters, Parameter::Type::Expression, &Parameter::type);
        const int width = takesLongText ? 900 : 620;
        resize(QSize(width, isCode ? 600 : column->totalHeightForWidth(width))
                   .boundedTo(screen()->availableSize() - QSize(8, 40)));

        m_pause.setSingleShot(true);
        m_pause.setInterval(250);
        connect(&m_pause, &QTimer::timeout, this, &CommandDialog::preview);
        connect(m_buttons, &QDialogButtonBox::accepted, this, &CommandDialog::apply);
        connect(m_buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(this, &QDialog::rejected, this, [this] {
            if (m_isApplying)
                m_workspace.document().commandJob().cancel();
        });
        connect(m_convert, &QPushButton::clicked, this, [this] {
            if (const Words line = finalWords(); !line.empty()) {
                m_workspace.commands().startAtOpset(line, m_neededOpset);
                accept();
            }
        });
        preview();
    }

private:
    /// It keeps its height and scrolls, so that the buttons stay in place as the user types.
    QWidget* makePreviewArea() {
        constexpr int linesInView = 7;
        auto* texts = new QWidget;
        auto* column = new QVBoxLayout(texts);
        column->setContentsMargins(0, 0, 0, 0);
        column->addWidget(m_effects);
        column->addWidget(m_outcome);
        column->addStretch();
        auto* area = new QScrollArea;
        area->setWidget(texts);
        area->setWidgetResizable(true);
        area->setFocusPolicy(Qt::NoFocus);
        area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        area->setMinimumHeight(linesInView * fontMetrics().lineSpacing());
        return area;
    }

    QFormLayout* makeForm(const std::vector<Words>& first) {
        auto* form = new QFormLayout;
        const auto changed = [this] { m_pause.start(); };
        // The keys go to an expression, or else to the first field that the selection has not filled in.
        QWidget* focus = nullptr;
        for (const auto& [place, parameter] : std::views::enumerate(m_command.parameters)) {
            const ArgumentField& field = m_arguments.emplace_back(makeField(
                m_workspace, parameter, labelOf(parameter), first[place], hintFor(m_command, place), changed));
            if (parameter.type == Parameter::Type::Text)
                form->addRow(field.widget);
            else
                form->addRow(labelOf(parameter), field.widget);
            const bool namesPart = parameter.type == Parameter::Type::Node || parameter.isValue();
            if (parameter.type == Parameter::Type::Expression || (!focus && (!namesPart || first[place].empty())))
                focus = field.widget;
        }
        for (const CommandOption& option : m_command.options) {
            const QString label = labelOf(option);
            const QString help = QString::fromUtf8(option.help);
            const QString hint = option.isSwitch() ? label + ": " + help : help;
            const ArgumentField& field =
                m_options.emplace_back(makeField(m_workspace, option.value, label, {}, hint, changed));
            field.widget->setToolTip(asHtml(sentenceCase(help)));
            form->addRow(option.isSwitch() ? "" : label, field.widget);
            if (!focus)
                focus = field.widget;
        }
        if (m_command.suitsEveryBlock) {
            m_everyBlock = makeField(m_workspace, {}, "Every block", {}, "In every repeated block", changed);
            form->addRow("", m_everyBlock.widget);
        }
        if (focus)
            QMetaObject::invokeMethod(
                focus,
                [focus] {
                    focus->setFocus();
                    if (auto* line = qobject_cast<QLineEdit*>(focus))
                        line->selectAll();
                },
                Qt::QueuedConnection);
        return form;
    }

    /// None while something that it needs is empty.
    Words words() const {
        CommandLine line{&m_command};
        for (const auto& [parameter, field] : std::views::zip(m_command.parameters, m_arguments)) {
            const Words given = field.words();
            if (given.empty() && !parameter.isOptional)
                return {};
            line.arguments.append_range(given);
        }
        for (const auto& [option, field] : std::views::zip(m_command.options, m_options))
            if (const Words given = field.words(); !given.empty())
                line.options[std::string(option.name)] = option.isSwitch() ? Words() : given;
        const Model& model = m_workspace.model();
        if (m_graph != model.main() && model.has(m_graph) && !m_command.ignoresGraphInView)
            line.options["--in"] = {graphPath(model, m_graph)};
        return m_everyBlock.widget && !m_everyBlock.words().empty() ? Words{"for-each", joinWords(line.words())}
                                                                    : line.words();
    }

    void tell(const QString& text, const char* role, const QStringList& effects = {}) {
        m_effects->setText(effects.join('\n'));
        m_effects->setVisible(!effects.isEmpty());
        m_outcome->setText(text);
        restyle(*m_outcome, "role", role);
    }

    void refuse(const std::exception& error, const char* role) {
        const auto* lifted = dynamic_cast<const NeedsOpset*>(&error);
        m_neededOpset = lifted ? lifted->opset() : 0;

        m_convert->setText(QString("Convert to opset %1 and apply").arg(m_neededOpset));
        m_convert->setVisible(lifted != nullptr);
        tell(toDisplayText(error.what()), role);
    }

    void preview() {
        m_trying.abandon();
        m_convert->hide();
        try {
            const Words line = words();
            m_line->setText(line.empty() ? QString() : "In a recipe:  " + toDisplayText(joinWords(line)));
            if (line.empty()) {
                tell("Fill in the fields to see it.", "dim");
                return;
            }
            if (m_command.isSlow && m_workspace.document().isLarge()) {
                tell("The model is too large to try this beforehand. You can undo it.", "dim");
                return;
            }
            tell("Trying it…", "dim");
            const Editor& editor = m_workspace.document().editor();
            // Before anything is typed, what is missing is no mistake.
            const char* role = std::exchange(m_isFirst, false) ? "dim" : "error";
            m_trying.start(
                previewOf(editor, line),
                [this](const CommandPreview& trial) {
                    if (trial.fault.isEmpty())
                        tell(trial.notes, "dim", trial.effects);
                    else
                        tell(trial.fault, "warning", trial.effects);
                },
                [this, role](const std::exception& error) { refuse(error, role); });
        } catch (const Error& error) {
            refuse(error, "error");
        }
    }

    /// None, after telling why, if the fields do not make a command.
    Words finalWords() {
        m_pause.stop();
        m_trying.abandon();
        try {
            Words line = words();
            if (line.empty())
                tell("Fill in the empty fields first.", "error");
            return line;
        } catch (const Error& error) {
            refuse(error, "error");
            return {};
        }
    }

    void apply() {
        const Words line = finalWords();
        if (line.empty() || std::exchange(m_isApplying, true))
            return;
        tell("Working…", "dim");
        m_workspace.commands().start(
            line,
            [self = QPointer(this)] {
                if (self)
                    self->accept();
            },
            [self = QPointer(this)](const std::exception& error) {
                if (!self)
                    return;
                self->m_isApplying = false;
                self->refuse(error, "error");
            });
    }

    Workspace& m_workspace;
    const Command& m_command;
    GraphId m_graph;
    std::vector<ArgumentField> m_arguments;
    std::vector<ArgumentField> m_options;
    ArgumentField m_everyBlock;
    QLabel* m_line;
    QLabel* m_effects;
    QLabel* m_outcome;
    QPushButton* m_convert;
    QDialogButtonBox* m_buttons;

    int m_neededOpset = 0;
    bool m_isFirst = true;
    bool m_isApplying = false;
    QTimer m_pause;
    JobThread m_trying;
};

} // namespace

void askAndPerform(Workspace& workspace, const Command& command, QWidget* parent) {
    if (command.parameters.empty() && command.options.empty()) {
        workspace.commands().start({std::string(command.name)});
        return;
    }
    try {
        auto* dialog = new CommandDialog(workspace, command, firstArguments(workspace, command), parent);
        QObject::connect(&workspace, &QObject::destroyed, dialog, [dialog] { delete dialog; });
        dialog->open();
    } catch (const Error& error) {
        Q_EMIT workspace.notice(toDisplayText(error.what()), true);
    }
}

} // namespace graft
