#include "ui/workspace/command_runner.h"

#include "core/edit/recipe.h"
#include "core/model/naming.h"
#include "ui/look/display_text.h"

#include <QScopedValueRollback>

namespace graft {
namespace {

QStringList notesOf(const CommandReport& report) {
    QStringList notes;
    for (const std::string& note : report.notes)
        notes.append(toDisplayText(note));
    return notes;
}

} // namespace

std::optional<CommandReport> CommandRunner::perform(GraphId graph, std::string_view command, const Words& arguments,
                                                    const Words& options, std::optional<QPointF> centre) {
    return perform(commandWords(model(), graph, command, arguments, options), centre);
}

std::optional<CommandReport> CommandRunner::perform(const Words& words, std::optional<QPointF> centre) {
    const Command* command = findCommand(words.front());
    // A command that rounds runs the model to choose where, which takes long however small the file is.
    const bool runsModel = command && command->outputs == Outputs::KeptRounded;
    if (runsModel || (command && command->isSlow && m_document.isLarge())) {
        start(words);
        return CommandReport();
    }
    const QScopedValueRollback placing(m_newNodeCentre, centre);
    try {
        CommandReport report = m_document.apply(words);
        announce(words, report);
        return report;
    } catch (const Error& error) {
        refuse(words, error);
        return std::nullopt;
    }
}

void CommandRunner::startScript(const Editor::Script& script, const std::function<void(const CommandReport&)>& done,
                                const JobThread::Failure& failed) {
    if (m_document.commandJob().busy())
        failed(Error("The last edit is still being made."));
    else
        m_document.applyInBackground(script, done, failed);
}

void CommandRunner::start(const Words& words, const std::function<void()>& done, const JobThread::Failure& failed) {
    const auto succeed = [this, words, done](const CommandReport& report) {
        announce(words, report);
        if (done)
            done();
    };
    const JobThread::Failure tellFailure = [this, words](const std::exception& error) { refuse(words, error); };
    startScript(scriptOf(words), succeed, failed ? failed : tellFailure);
}

void CommandRunner::startAs(const Words& words, const Editor::Script& script) {
    startScript(
        script, [this, words](const CommandReport& report) { announce(words, report); },
        [this, words](const std::exception& error) { refuse(words, error); });
}

void CommandRunner::startRecipe(const std::filesystem::path& path) {
    const auto script = [path](Editor& editor, const Progress& progress) {
        return CommandReport{.notes = applyRecipe(editor, path, progress)};
    };
    const QString name = toDisplayText(path.filename().string());
    const auto succeed = [this, name](const CommandReport& report) {
        Q_EMIT performed("# " + name, notesOf(report), false);
        Q_EMIT notice("Applied " + name + ".", false);
    };
    startScript(script, succeed, [this](const std::exception& error) {
        Q_EMIT notice(toDisplayText(error.what()) + " Nothing was changed.", true);
    });
}

void CommandRunner::refuse(const Words& words, const std::exception& error) {
    Q_EMIT performed(toDisplayText(joinWords(words)), {toDisplayText(error.what())}, true);
    if (const auto* lifted = dynamic_cast<const NeedsOpset*>(&error))
        Q_EMIT needsOpset(words, lifted->opset(), toDisplayText(error.what()));
    else
        Q_EMIT notice(toDisplayText(error.what()), true);
}

void CommandRunner::startAtOpset(const Words& words, int opset) {
    start({"set-opset", std::to_string(opset)}, [this, words] { start(words); });
}

void CommandRunner::announce(const Words& words, const CommandReport& report) {
    constexpr qsizetype maxNotesInNotice = 3;
    const QStringList notes = notesOf(report);
    Q_EMIT performed(toDisplayText(joinWords(words)), notes, false);
    QString text = notes.mid(0, maxNotesInNotice).join(' ');
    if (notes.size() > maxNotesInNotice)
        text += QString(" The console lists %1 more.").arg(notes.size() - maxNotesInNotice);
    Q_EMIT notice(text, false);
    Q_EMIT applied(report);
}

bool CommandRunner::performOn(NodeId node, std::string_view command, Words arguments, const Words& options) {
    if (!model().has(node))
        return false;
    arguments.insert(arguments.begin(), nodeReference(model(), node));
    return perform(model().node(node).graph, command, arguments, options).has_value();
}

bool CommandRunner::performOn(ValueId value, std::string_view command, Words arguments, const Words& options) {
    if (!model().has(value))
        return false;
    arguments.insert(arguments.begin(), valueReference(model(), value));
    return perform(model().value(value).graph, command, arguments, options).has_value();
}

} // namespace graft
