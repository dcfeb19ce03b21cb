#include "core/document/document.h"

#include "core/document/checkpoint.h"
#include "core/infer/declarations.h"
#include "core/io/save.h"

namespace graft {

Document::Document(LoadedModel loaded, QObject* parent)
    : QObject(parent),
      m_editor(std::move(loaded.editor)),
      m_base(std::move(loaded.base)),
      m_differsFromFile(!m_base.checkpoint.isEmpty()),
      m_shapes(m_editor.shapes()) {
    syncJournal();
    analyse();
}

Document::Serials Document::appliedSerials() const {
    Serials serials;
    for (const Editor::Step& step : std::span(m_editor.steps()).first(m_editor.appliedSteps()))
        if (!step.changeView)
            serials.push_back(step.serial);
    return serials;
}

std::vector<std::string> Document::commandsAfter(std::size_t count) const {
    std::vector<std::string> lines;
    std::size_t seen = 0;
    for (const Editor::Step& step : std::span(m_editor.steps()).first(m_editor.appliedSteps()))
        if (!step.changeView && seen++ >= count)
            lines.push_back(step.line);
    return lines;
}

std::vector<std::string> Document::unsavedCommands() const {
    const Serials applied = appliedSerials();
    return commandsAfter(
        static_cast<std::size_t>(std::ranges::mismatch(applied, m_savedSerials).in1 - applied.begin()));
}

bool Document::isModified() const {
    return m_differsFromFile || appliedSerials() != m_savedSerials;
}

std::optional<FileStamp> Document::foreignStamp() const {
    try {
        const FileStamp stamp = SourceFile(path()).stamp();
        return stamp != m_base.stamp ? std::optional(stamp) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt; // It is gone, so a save overwrites nothing.
    }
}

CommandReport Document::apply(const Words& words) {
    Editor::Outcome outcome = m_editor.apply(words);
    if (outcome.changed)
        afterChange(outcome.changes);
    return std::move(outcome.report);
}

void Document::applyInBackground(const Words& words, const std::function<void(const CommandReport&)>& done,
                                 const Job::Failure& failed) {
    m_command.start(
        m_editor.preparation(words),
        [this, words, done, failed](Editor::Prepared prepared) {
            const std::optional<Editor::Outcome> outcome = m_editor.adopt(std::move(prepared));
            if (outcome && outcome->changed)
                afterChange(outcome->changes);
            outcome ? done(outcome->report) : applyInBackground(words, done, failed);
        },
        failed);
}

bool Document::isLarge() const {
    constexpr std::uint64_t mostBytesUnasked = 256 << 20;
    return model().nodeCount() > mostNodesJudgedUnasked || summary().weightBytes > mostBytesUnasked;
}

void Document::addViewStep(std::string label, std::function<void(bool)> changeView) {
    m_editor.addViewStep(std::move(label), std::move(changeView));
    Q_EMIT historyChanged();
}

void Document::goToStep(std::size_t applied) {
    applied = std::min(applied, m_editor.steps().size());
    // One at a time, since a step of the view expects the model that it was made on.
    while (m_editor.appliedSteps() != applied) {
        const std::uint64_t revision = m_editor.revision();
        const ChangeSet changes = m_editor.appliedSteps() > applied ? m_editor.undo() : m_editor.redo();
        if (m_editor.revision() != revision)
            afterChange(changes);
        else
            Q_EMIT historyChanged();
    }
}

void Document::undo() {
    if (m_editor.canUndo())
        goToStep(m_editor.appliedSteps() - 1);
}

void Document::redo() {
    goToStep(m_editor.appliedSteps() + 1);
}

void Document::afterChange(const ChangeSet& changes) {
    syncJournal();
    m_unfollowed.add(changes);
    m_verdicts.reset();
    m_judging.abandon();
    analyse();
    Q_EMIT changed(changes);
    Q_EMIT historyChanged();
}

void Document::trySizes(DimValues dims) {
    m_triedSizes = std::move(dims);
    analyse();
}

void Document::setTarget(Shared<Target> target) {
    m_target = std::move(target);
    analyse();
}

/// In two steps, since the shapes are ready far sooner than all that is said of the whole model.
void Document::analyse() {
    m_analysis.abandon();
    m_inference.start(
        [work = m_editor.shapeWork(), dims = m_triedSizes, tried = m_shapes,
         changes = m_unfollowed](const Progress& progress) {
            const Shapes named = work.run(progress);
            if (dims.empty() || dims != tried.dims())
                return std::pair(named, dims.empty() ? named : Shapes(work.model, dims, progress));
            Shapes updated = tried;
            updated.update(work.model, changes, progress);
            return std::pair(named, updated);
        },
        [this](const std::pair<Shapes, Shapes>& shapes) {
            m_editor.adoptShapes(shapes.first, m_editor.revision());
            m_shapes = shapes.second;
            m_unfollowed = {};
            analyseWith(shapes.first);
            Q_EMIT inferred();
        },
        [this](const std::exception& error) {
            Q_EMIT troubled(QString("The shapes could not be updated. ") + error.what());
        });
}

void Document::analyseWith(const Shapes& named) {
    m_analysis.start(
        [model = model(), named, tried = m_shapes, target = m_target](const Progress& progress) {
            return graft::analyse(model, named, tried, target.get(), progress);
        },
        [this](Analysis analysis) {
            m_analysed = std::move(analysis);
            m_hasAnalysis = true;
            if (m_verdicts)
                addRefusals(*m_verdicts, m_analysed.problems);
            Q_EMIT analysed();
        },
        [this](const std::exception& error) {
            Q_EMIT troubled(QString("The model could not be checked. ") + error.what());
        });
}

void Document::askForVerdicts() {
    if (m_verdicts || m_judging.busy())
        return;
    const auto take = [this](Verdicts verdicts) {
        const Verdicts& taken = m_verdicts.emplace(std::move(verdicts));
        if (isAnalysing())
            return;
        addRefusals(taken, m_analysed.problems);
        Q_EMIT analysed();
    };
    m_judging.start(
        [work = m_editor.shapeWork()](const Progress& progress) {
            return askVerdicts(work.model, work.run(progress), progress);
        },
        take, [take](const std::exception& error) { take({{.reason = error.what()}, {.reason = error.what()}}); });
}

void Document::syncJournal() {
    const Serials applied = appliedSerials();
    const auto startsWith = [&applied](const Serials& prefix) {
        return std::ranges::mismatch(applied, prefix).in2 == prefix.end();
    };
    try {
        if (!isModified()) {
            m_journal.remove();
            m_base.checkpoint.clear();
            m_baseSerials = m_savedSerials;
        } else if (!startsWith(m_baseSerials)) {
            // Undone past the base, so no commands lead from it to here.
            m_base.checkpoint = writeCheckpoint(withTrueDeclarations(model(), m_editor.shapes()));
            m_baseSerials = applied;
            m_journal.restart(m_base, {});
        } else if (!m_journal.isOpen()) {
            m_journal.restart(m_base, commandsAfter(m_baseSerials.size()));
        } else {
            for (; !startsWith(m_journalSerials); m_journalSerials.pop_back())
                m_journal.addUndo();
            for (const std::string& line : commandsAfter(m_journalSerials.size()))
                m_journal.addCommand(line);
        }
        m_journalSerials = applied;
    } catch (const Error& error) {
        const QString message = QString("Edits are not being kept for recovery, so save soon. ") + error.what();
        // Queued, so that it is also heard when it happens in the constructor.
        QMetaObject::invokeMethod(this, [this, message] { Q_EMIT troubled(message); }, Qt::QueuedConnection);
    }
}

void Document::save(const std::filesystem::path& target) {
    if (m_saving.busy()) {
        Q_EMIT saveFailed("The last save is still going on.");
        return;
    }
    m_saving.start(
        [work = m_editor.shapeWork(), target, origin = path()](const Progress& progress) {
            return saveModel(withTrueDeclarations(work.model, work.run(progress)), target,
                             {.origin = origin, .progress = progress});
        },
        [this, target, serials = appliedSerials()](const SaveResult& result) {
            m_editor.moveBlobs(result.moved);
            m_base = {std::filesystem::absolute(target), result.file->stamp()};
            m_savedSerials = m_baseSerials = serials;
            m_differsFromFile = false;
            m_journal.close();
            syncJournal();
            analyse();
            Q_EMIT historyChanged();
            Q_EMIT saved(QString::fromStdString(result.missingWeights));
        },
        [this](const std::exception& error) { Q_EMIT saveFailed(error.what()); });
}

} // namespace graft
