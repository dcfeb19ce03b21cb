#include "core/document/document.h"

#include "core/document/journal/journal.h"
#include "core/document/own_weights.h"
#include "core/infer/declarations.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/model/call_expansion.h"
#include "core/samples/generated_inputs.h"

namespace graft {
namespace {

std::vector<std::string> commandsOf(std::span<const Editor::Step> steps) {
    std::vector<std::string> lines;
    for (const Editor::Step& step : steps)
        if (!step.changeView)
            lines.push_back(step.line);
    return lines;
}

/// The other models whose nodes and weights a command takes in.
std::vector<std::filesystem::path> modelsReadBy(const std::string& line) {
    std::vector<std::filesystem::path> models;
    const Words words = splitWords(line);
    if (words.empty())
        return models;
    CommandLine::parse(words).forEachWord([&models](const Parameter& parameter, std::string& word) {
        if (parameter.type == Parameter::Type::ModelFile)
            models.emplace_back(word);
    });
    return models;
}

} // namespace

Document::Document(LoadedModel loaded, QObject* parent)
    : QObject(parent),
      m_editor(std::move(loaded.editor)),
      m_file(std::move(loaded.file)),
      m_openedFile(m_file),
      m_journal(std::move(loaded.journal)),
      m_shapes(m_editor.shapes()) {
    if (!isJournalled())
        syncJournal();
    analyse();
}

bool Document::isJournalled() const {
    return !isModified() || m_journal->isOpen();
}

std::vector<std::string> Document::commands() const {
    return commandsOf(std::span(m_editor.steps()).first(m_editor.appliedSteps()));
}

std::filesystem::path Document::startingFile() const {
    for (const SavedFile* file : {&m_file, &m_openedFile}) {
        std::error_code absent;
        const bool isThere = std::filesystem::is_regular_file(file->path, absent);
        if (file->step == asOpened && isThere && SourceFile(file->path).stamp() == file->stamp)
            return file->path;
    }
    return {};
}

std::optional<std::vector<std::string>> Document::unsavedCommands() const {
    if (m_file.step == asOpened)
        return commands();
    const auto applied = std::span(m_editor.steps()).first(m_editor.appliedSteps());
    const auto saved = std::ranges::find(applied, m_file.step, &Editor::Step::serial);
    if (saved == applied.end())
        return std::nullopt;
    return commandsOf({saved + 1, applied.end()});
}

Sources Document::sources() const {
    Sources sources{{path()}, Audience::of(path())};
    std::set<const SourceFile*> seen;
    for (BlobId id{0}; id.index < model().blobCount(); ++id.index) {
        const Blob& blob = model().blob(id);
        const bool isNewDataFile = blob.location && blob.file && seen.insert(blob.file.get()).second;
        if (!isNewDataFile || !blob.file->isAt(blob.file->path()))
            continue;
        sources.files.push_back(blob.file->path());
        sources.audience = sources.audience.sharedWith(Audience::of(blob.file->path()));
    }
    for (const std::string& line : commands())
        for (const std::filesystem::path& other : modelsReadBy(line))
            sources.audience = sources.audience.sharedWith(Audience::of(other));
    return sources;
}

std::optional<FileStamp> Document::foreignStamp() const {
    try {
        const FileStamp stamp = SourceFile(path()).stamp();
        return stamp != m_file.stamp ? std::optional(stamp) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt; // It is gone, so a save overwrites nothing.
    }
}

CommandReport Document::apply(const Words& words) {
    const BlobId firstNew{model().blobCount()};
    m_editor.trialInputs = trialInputs();
    Editor::Outcome outcome = m_editor.apply(words);
    if (outcome.changed) {
        writeJournal([&] {
            if (const auto moved = copyBorrowedWeights(model(), firstNew); !moved.empty())
                m_editor.moveBlobs(moved);
        });
        afterChange(outcome.changes);
    }
    return std::move(outcome.report);
}

void Document::applyInBackground(const Editor::Script& script, const std::function<void(const CommandReport&)>& done,
                                 const JobThread::Failure& failed) {
    m_editor.trialInputs = trialInputs();
    m_command.start(
        [prepare = m_editor.preparation(script), firstNew = BlobId{model().blobCount()},
         journal = m_journal](const Progress& progress) {
            Editor::Prepared prepared = prepare(progress);
            for (const auto& [id, blob] : copyBorrowedWeights(prepared.model, firstNew, progress))
                prepared.model.moveBlob(id, blob);
            journal->keepWeights(prepared.model, firstNew);
            return prepared;
        },
        [this, script, done, failed](Editor::Prepared prepared) {
            const std::optional<Editor::Outcome> outcome = m_editor.adopt(std::move(prepared));
            if (outcome && outcome->changed)
                afterChange(outcome->changes);
            if (outcome)
                done(outcome->report);
            else
                applyInBackground(script, done, failed);
        },
        failed);
}

TrialInputSource Document::trialInputs() const {
    return [spec = chosenInputs ? chosenInputs() : InputSpec()](const Model& model) {
        try {
            return TrialInputs::read(model, spec);
        } catch (const Error&) {
            // They were chosen for the inputs as those were at some time. The verdict says that it made others up.
            return TrialInputs{.dims = spec.dims, .seed = spec.seed, .source = spec};
        }
    };
}

bool Document::isLarge() const {
    return isLargeModel(model(), summary().weightBytes);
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
            if (dims.empty())
                return std::pair(named, named);
            if (dims != tried.dims())
                return std::pair(named, Shapes(work.model, dims, progress));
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
            Q_EMIT backgroundWorkFailed(QString("The shapes could not be updated. ") + error.what());
        });
}

void Document::analyseWith(const Shapes& named) {
    m_analysis.start(
        [model = model(), named, tried = m_shapes, target = m_target](const Progress& progress) {
            return std::pair(graft::analyse(model, named, tried, target.get(), progress),
                             withTypicalSizes(model, named, tried.dims()));
        },
        [this](std::pair<Analysis, DimValues> result) {
            std::tie(m_analysed, m_typicalSizes) = std::move(result);
            m_hasAnalysis = true;
            if (m_verdicts)
                addRefusals(*m_verdicts, m_analysed.problems);
            Q_EMIT analysed();
        },
        [this](const std::exception& error) {
            Q_EMIT backgroundWorkFailed(QString("The model could not be checked. ") + error.what());
        });
}

void Document::forgetVerdicts() {
    m_judging.abandon();
    m_verdicts.reset();
    analyse();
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
        [work = m_editor.shapeWork(), runtimes = runtimes()](const Progress& progress) {
            return askVerdicts(work.model, work.run(progress), *runtimes(), progress);
        },
        take, [take](const std::exception& error) { take({{.reason = error.what()}, {.reason = error.what()}}); });
}

void Document::syncJournal() {
    writeJournal([this] { m_journal->follow(m_editor, m_file); });
}

void Document::writeJournal(const std::function<void()>& write) {
    try {
        write();
    } catch (const Error& error) {
        const QString message = QString("Edits are not being kept for recovery, so save soon. ") + error.what();
        // Queued, so that it is also heard when it happens in the constructor.
        QMetaObject::invokeMethod(
            this, [this, message] { Q_EMIT backgroundWorkFailed(message); }, Qt::QueuedConnection);
    }
}

void Document::save(const std::filesystem::path& target) {
    if (m_saving.busy()) {
        Q_EMIT saveFailed("The last save is still going on.");
        return;
    }
    const SavedFile unstamped{.path = std::filesystem::absolute(target), .step = currentStep(m_editor)};
    m_saving.start(
        [work = m_editor.shapeWork(), unstamped, origin = path(), sources = sources(),
         journal = m_journal](const Progress& progress) {
            if (isStream(unstamped.path))
                fail("{} is a pipe or a device, which cannot become the model's file. Export to it instead.",
                     unstamped.path.string());
            const OutputGuard guard(sources);
            const auto announce = [&](const FileStamp& stamp) {
                journal->announceSave({unstamped.path, stamp, unstamped.step});
            };
            Model saved = withTrueDeclarations(work.model, work.run(progress));
            SaveResult result =
                saveModel(saved, unstamped.path, {.origin = origin, .progress = progress, .beforeCommit = announce});
            // Weights that only undo needs may lie in the file that was just replaced.
            for (const auto& [id, blob] : result.moved)
                saved.moveBlob(id, blob);
            if (journal->isOpen())
                journal->keepWeights(saved, {0});
            return result;
        },
        [this, unstamped](const SaveResult& result) {
            m_editor.moveBlobs(result.moved);
            m_file = {unstamped.path, result.file->stamp(), unstamped.step};
            writeJournal([this] { m_journal->addSave(model(), m_file); });
            if (!isJournalled())
                syncJournal();
            analyse();
            Q_EMIT historyChanged();
            Q_EMIT saved(QString::fromStdString(result.missingWeights), QString::fromStdString(result.unusedDataFiles));
        },
        [this](const std::exception& error) { Q_EMIT saveFailed(error.what()); });
}

} // namespace graft
