#include "ui/workspace/workspace.h"

#include "core/document/sample_model.h"
#include "core/io/state_folder.h"
#include "ui/look/display_text.h"
#include "ui/workspace/image_reading.h"
#include "ui/workspace/revealing.h"

#include <QDir>

namespace graft {

Workspace::Workspace(LoadedModel loaded, Scene mainScene, ViewState view)
    : m_document(std::move(loaded)),
      m_commands(m_document),
      m_runSetup(m_document, readImage),
      m_run(m_document, m_runSetup),
      m_verifier(m_document),
      m_comparer(m_document, m_runSetup),
      m_profiling(m_document, m_runSetup),
      m_placing(m_document, m_runSetup),
      m_tryout(m_document, m_runSetup),
      m_evaluating(m_document, m_runSetup),
      m_optimizing(m_document, m_runSetup),
      m_shownValue(m_document, m_run),
      m_view(m_document, std::move(mainScene), std::move(view)),
      m_highlights({m_document, m_view, m_runSetup, m_run, m_comparer, m_profiling, m_placing, m_optimizing}),
      m_runFollower(*this) {
    m_document.chosenInputs = [this] { return m_runSetup.inputSpec(); };
    connect(&m_document, &Document::changed, this,
            [this](const ChangeSet& changes) { m_view.follow(changes, m_commands.newNodeCentre()); });
    connect(&m_commands, &CommandRunner::applied, this, &Workspace::revealAddedNodes);
    connect(&m_comparer, &Comparer::finished, this, [this] {
        const Shared<Comparison>& numbers = m_comparer.numbers();
        if (numbers && numbers->firstDivergence)
            reveal(*this, numbers->values[*numbers->firstDivergence].node);
    });
    connect(&m_tryout, &Tryout::passChosen, this, [this](bool isAtBreakpoint) {
        m_run.stop();
        m_run.move(isAtBreakpoint ? RunMove::Continue : RunMove::Step);
    });
    collectNotices();
}

void Workspace::collectNotices() {
    connect(&m_commands, &CommandRunner::notice, this, &Workspace::notice);
    connect(&m_runSetup, &RunSetup::notice, this, &Workspace::notice);
    connect(&m_run, &RunController::notice, this, &Workspace::notice);
    connect(&m_view, &GraphView::notice, this, &Workspace::notice);
    connect(&m_document, &Document::backgroundWorkFailed, this,
            [this](const QString& message) { Q_EMIT notice(message, true); });
    connect(&m_verifier, &Verifier::refused, this, [this](const Verification& verification) {
        constexpr std::size_t maxQuoted = 100;
        const std::string text =
            formatted("\"{}\" was undone, since it fails the verification. Redo makes it all the same. {}",
                      verification.line.substr(0, maxQuoted), verification.text);
        Q_EMIT notice(toDisplayText(text), true);
    });
}

void Workspace::revealAddedNodes(const CommandReport& report) {
    if (model().has(report.created)) {
        reveal(*this, report.created);
        return;
    }
    std::vector<NodeId> added = report.added;
    std::erase_if(added, [this](NodeId id) { return !model().has(id) || model().node(id).is("Constant"); });
    revealNodes(*this, added);
}

void Workspace::followDeclarations() {
    if (m_declarations == declarationsRevision())
        return;
    m_declarations = declarationsRevision();
    m_document.analyse();
    // A plugin may compute other values now.
    Q_EMIT m_runSetup.computationChanged();
    // Boxes name their inputs after the signature, so those of declared and unknown ops are made anew.
    ChangeSet changes;
    for (const GraphId graph : model().graphs()) {
        for (const NodeId id : model().nodes(graph)) {
            const Shared<OpDef> op = findOp(model(), model().node(id));
            const bool isBuiltIn = op && (op->schema || op->function || op->isRuntimes);
            if (!isBuiltIn)
                changes.nodes.push_back(id);
        }
    }
    m_view.follow(changes, std::nullopt);
    Q_EMIT opsDeclared();
}

std::filesystem::path Workspace::userFolder() const {
    return isNameless(m_document.path()) ? toPath(QDir::homePath()) : m_document.path().parent_path();
}

} // namespace graft
