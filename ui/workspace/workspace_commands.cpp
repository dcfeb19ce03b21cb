// The part of Workspace that applies commands.

#include "core/base/text.h"
#include "core/model/naming.h"
#include "ui/look/display_text.h"
#include "ui/workspace/workspace.h"

#include "core/document/sample_model.h"
#include "core/io/state_folder.h"
#include <QDir>

#include <QScopedValueRollback>

namespace graft {

std::optional<CommandReport> Workspace::perform(GraphId graph, std::string_view command, const Words& arguments,
                                                const Words& options, std::optional<QPointF> centre) {
    return perform(commandWords(model(), graph, command, arguments, options), centre);
}

std::optional<CommandReport> Workspace::perform(const Words& words, std::optional<QPointF> centre) {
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

void Workspace::start(const Words& words, const std::function<void()>& done, const JobThread::Failure& failed) {
    const auto tellFailure = [this, words, failed](const std::exception& error) {
        if (failed)
            failed(error);
        else
            refuse(words, error);
    };
    if (m_document.commandJob().busy()) {
        tellFailure(Error("The last edit is still being made."));
        return;
    }
    m_document.applyInBackground(
        words,
        [this, words, done](const CommandReport& report) {
            announce(words, report);
            if (done)
                done();
        },
        tellFailure);
}

void Workspace::refuse(const Words& words, const std::exception& error) {
    Q_EMIT performed(toDisplayText(joinWords(words)), {toDisplayText(error.what())}, true);
    if (const auto* lifted = dynamic_cast<const NeedsOpset*>(&error))
        Q_EMIT needsOpset(words, lifted->opset(), toDisplayText(error.what()));
    else
        Q_EMIT notice(toDisplayText(error.what()), true);
}

void Workspace::startAtOpset(const Words& words, int opset) {
    start({"set-opset", std::to_string(opset)}, [this, words] { start(words); });
}

void Workspace::announce(const Words& words, const CommandReport& report) {
    constexpr std::size_t maxNotes = 3;
    QStringList notes;
    for (const std::string& note : report.notes)
        notes.append(toDisplayText(note));
    Q_EMIT performed(toDisplayText(joinWords(words)), notes, false);
    Q_EMIT notice(notes.mid(0, maxNotes).join(' ') +
                      (report.notes.size() > maxNotes
                           ? QString(" The console lists %1 more.").arg(report.notes.size() - maxNotes)
                           : ""),
                  false);
    std::vector<NodeId> added = report.added;
    std::erase_if(added, [this](NodeId id) { return !model().has(id) || model().node(id).is("Constant"); });
    if (model().has(report.created))
        reveal(report.created);
    else if (!added.empty())
        selectNodes(added);
}

bool Workspace::performOn(NodeId node, std::string_view command, Words arguments, const Words& options) {
    if (!model().has(node))
        return false;
    arguments.insert(arguments.begin(), nodeReference(model(), node));
    return perform(model().node(node).graph, command, arguments, options).has_value();
}

bool Workspace::performOn(ValueId value, std::string_view command, Words arguments, const Words& options) {
    if (!model().has(value))
        return false;
    arguments.insert(arguments.begin(), valueReference(model(), value));
    return perform(model().value(value).graph, command, arguments, options).has_value();
}

std::filesystem::path Workspace::userFolder() const {
    return isNameless(m_document.path()) ? toPath(QDir::homePath()) : m_document.path().parent_path();
}

} // namespace graft
