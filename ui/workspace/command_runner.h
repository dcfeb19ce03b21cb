#pragma once

#include "core/document/document.h"

#include <QPointF>

namespace graft {

/// Applies the window's edit commands to a document, at once or in the background, and tells what came of each.
class CommandRunner : public QObject {
    Q_OBJECT

public:
    explicit CommandRunner(Document& document) : m_document(document) {}

    /// Applies a command as one undo step. If it is refused, says why in a notice and returns nothing. One that would
    /// take long is started in the background. `centre` is where a new node goes.
    std::optional<CommandReport> perform(const Words& words, std::optional<QPointF> centre = {});
    /// The same for a command whose names are looked up in `graph`.
    std::optional<CommandReport> perform(GraphId graph, std::string_view command, const Words& arguments,
                                         const Words& options = {}, std::optional<QPointF> centre = {});
    /// With the node or the value as the first argument. False if it is refused.
    bool performOn(NodeId node, std::string_view command, Words arguments, const Words& options = {});
    bool performOn(ValueId value, std::string_view command, Words arguments, const Words& options = {});

    /// Applies a command in the background. If there is a `failed`, it stands in for the notice.
    void start(const Words& words, const std::function<void()>& done = {}, const JobThread::Failure& failed = {});
    /// The same for a script that does what these words say, in its own way.
    void startAs(const Words& words, const Editor::Script& script);
    /// Converts the model to that opset first, as a step of its own.
    void startAtOpset(const Words& words, int opset);
    /// Each line becomes an undo step. If one fails, nothing is changed.
    void startRecipe(const std::filesystem::path& path);

    /// Where the command that is being applied wants its new node.
    std::optional<QPointF> newNodeCentre() const { return m_newNodeCentre; }

Q_SIGNALS:
    /// For the log: a command with its notes, or with why it failed.
    void performed(const QString& line, const QStringList& notes, bool failed);
    void applied(const graft::CommandReport& report);
    /// A command was refused that startAtOpset() could apply.
    void needsOpset(const graft::Words& words, int opset, const QString& message);
    void notice(const QString& text, bool isRefusal);

private:
    const Model& model() const { return m_document.model(); }
    void startScript(const Editor::Script& script, const std::function<void(const CommandReport&)>& done,
                     const JobThread::Failure& failed);
    void announce(const Words& words, const CommandReport& report);
    void refuse(const Words& words, const std::exception& error);

    Document& m_document;
    std::optional<QPointF> m_newNodeCentre;
};

} // namespace graft
