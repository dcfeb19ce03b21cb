#include "core/document/journal/recovery.h"

#include "core/base/text.h"
#include "core/document/journal/checkpoint.h"
#include "core/document/journal/entries.h"
#include "core/document/journal/record_codec.h"
#include "core/document/journal/weight_places.h"
#include "core/io/state_folder.h"
#include "core/model/export.h"
#include "core/model/proto_walk.h"

#include <QFileInfo>
#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;
using namespace journal;

namespace {

constexpr const char* damagedCommand = "# The command that stood here is damaged.";

/// The steps that were shown and that the file lacks. None if the file holds a state that does not lead to them.
std::optional<std::vector<StepSerial>> stepsAfterSave(const History& history) {
    std::vector<StepSerial> steps = history.stepsTo(history.states.back());
    if (history.saved.step == asOpened)
        return steps;
    const auto saved = std::ranges::find(steps, history.saved.step);
    if (saved == steps.end())
        return std::nullopt;
    return std::vector(saved + 1, steps.end());
}

/// The latest state for which all records and the places of all weights can be read.
std::optional<StepSerial> latestWholeState(const History& history, std::uint32_t describedBlobs) {
    std::set<StepSerial> whole;
    for (const auto& [serial, step] : history.steps)
        if (!step.records.isEmpty() && step.blobCount <= describedBlobs &&
            (serial == asOpened || whole.contains(step.previous)))
            whole.insert(serial);
    for (const StepSerial state : history.states | std::views::reverse)
        if (whole.contains(state))
            return state;
    return std::nullopt;
}

/// Why weights that the model uses cannot be read. Empty if all can.
std::string lostWeights(const Model& model) {
    std::string problem;
    onnx::ModelProto proto = toProto(model);
    forEachTensor(proto, [&](onnx::TensorProto& tensor, TensorRole) {
        if (const Blob* blob = model.blobOf(tensor); blob && !blob->file)
            problem = blob->problem;
    });
    return problem;
}

LoadedModel putRecordsBack(const History& history, StepSerial state, Model model, const RuntimeFactory& runtimes,
                           const Progress& progress) {
    const auto recordsOf = [&history](StepSerial step, const Model& before) {
        return decodeChanges(before, QByteArray::fromBase64(history.steps.at(step).records));
    };
    Edit::putBack(model, recordsOf(asOpened, model));
    LoadedModel loaded{history.saved, Editor(std::move(model), runtimes)};
    const std::vector<StepSerial> steps = history.stepsTo(state);
    for (const StepSerial step : steps) {
        progress.check();
        loaded.editor.putBack(history.lineOf(step).value_or(damagedCommand), step,
                              recordsOf(step, loaded.editor.model()));
    }
    if (loaded.file.step != asOpened && !std::ranges::contains(steps, loaded.file.step))
        loaded.file.step.reset();
    return loaded;
}

/// The first file that the command reads and that is newer than the journal. Empty if there is none.
fs::path changedFileOf(const Words& words, const Recovery& recovery) {
    fs::path changed;
    withPaths(words, [&](const fs::path& path) {
        if (changed.empty() && QFileInfo(path).lastModified() > recovery.when)
            changed = path;
        return path;
    });
    return changed;
}

/// Runs commands again, which is all that format 1 allows and all that may be left of a damaged journal.
void runAgain(LoadedModel& loaded, const std::vector<StepSerial>& steps, const Recovery& recovery,
              const Progress& progress) {
    std::size_t done = 0;
    try {
        for (const StepSerial step : steps) {
            const std::optional<std::string> line = recovery.history->lineOf(step);
            if (!line)
                fail("The next one is damaged.");
            if (const fs::path changed = changedFileOf(splitWords(*line), recovery); !changed.empty())
                fail("\"{}\" read {}, which has changed since.", *line, changed.string());
            replayLine(loaded, *line, progress);
            ++done;
        }
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        loaded.warnings.push_back(formatted("Only {} of {} could be replayed. {} All the edits are kept in {}.", done,
                                            counted(steps.size(), "edit"), error.what(),
                                            recovery.keepCommands().string()));
    }
}

LoadedModel loadFormat1(const Recovery& recovery, const RuntimeFactory& runtimes, const Progress& progress) {
    const History& history = *recovery.history;
    LoadedModel loaded = history.checkpoint.isEmpty()
                             ? openForEditing(history.saved.path, runtimes, progress)
                             : LoadedModel{history.saved, Editor(readCheckpoint(history.checkpoint), runtimes)};
    if (loaded.file.stamp != history.saved.stamp)
        loaded.warnings.push_back(formatted("{} has changed since the edits were made. They were replayed on the new "
                                            "file.",
                                            history.saved.path.string()));
    runAgain(loaded, history.stepsTo(history.states.back()), recovery, progress);
    return loaded;
}

/// For a damaged journal whose records end before what the model file holds.
LoadedModel rescueFromFile(const Recovery& recovery, const RuntimeFactory& runtimes, const Progress& progress) {
    LoadedModel loaded = openForEditing(recovery.model(), runtimes, progress);
    const std::optional<std::vector<StepSerial>> unsaved = stepsAfterSave(*recovery.history);
    if (!unsaved || loaded.file.stamp != recovery.history->saved.stamp) {
        loaded.warnings.emplace_back("No edit could be recovered, so this is the model as its file holds it.");
        return loaded;
    }
    loaded.warnings.emplace_back("The unsaved edits were replayed on the model's file, as far as they can be read.");
    runAgain(loaded, *unsaved, recovery, progress);
    return loaded;
}

LoadedModel loadFormat2(const Recovery& recovery, const RuntimeFactory& runtimes, const Progress& progress) {
    const History& history = *recovery.history;
    PlaceReader places(keptFolderOf(recovery.journalPath));
    for (const QByteArray& entry : history.weights)
        places.add(objectIn(entry));
    const StepSerial shown = history.states.back();
    const std::optional<StepSerial> whole = latestWholeState(history, places.describedCount());
    if (!whole || (*whole != shown && stepsAfterSave(history) && history.saved.step > whole))
        return rescueFromFile(recovery, runtimes, progress);

    LoadedModel loaded = putRecordsBack(history, *whole, places.blobs(), runtimes, progress);
    if (*whole != shown)
        loaded.warnings.push_back(formatted("The model is as it was after {}, where it had {} at the end.",
                                            counted(history.stepsTo(*whole).size(), "edit"),
                                            history.stepsTo(shown).size()));
    return loaded;
}

} // namespace

std::optional<std::size_t> Recovery::unsavedEditCount() const {
    const std::optional<std::vector<StepSerial>> steps = stepsAfterSave(*history);
    if (!steps || !history->damagedLines.empty())
        return std::nullopt;
    return steps->size();
}

std::string Recovery::damage() const {
    const std::vector<int>& lines = history->damagedLines;
    if (lines.empty())
        return {};
    const std::string others = lines.size() > 1 ? " and " + counted(lines.size() - 1, "later line") : "";
    return formatted("The journal {} is damaged in line {}{}.", journalPath.string(), lines.front(), others);
}

bool Recovery::isTooNew() const {
    return history->format > formatVersion;
}

LoadedModel Recovery::load(const RuntimeFactory& runtimes, const Progress& progress) const {
    LoadedModel loaded =
        history->format == 1 ? loadFormat1(*this, runtimes, progress) : loadFormat2(*this, runtimes, progress);
    if (!history->damagedLines.empty())
        loaded.warnings.insert(loaded.warnings.begin(), formatted("{} The commands that can be read are kept in {}.",
                                                                  damage(), keepCommands().string()));
    if (const std::string problem = lostWeights(loaded.editor.model()); !problem.empty())
        loaded.warnings.push_back(formatted("{} The commands are also kept in {}.", problem, keepCommands().string()));
    finishLoading(loaded, progress);
    return loaded;
}

fs::path Recovery::keepCommands() const {
    std::vector<std::string> lines;
    for (const StepSerial step : history->stepsTo(history->states.back())) {
        lines.push_back(history->lineOf(step).value_or(damagedCommand));
        if (step == history->saved.step)
            lines.emplace_back("# The model's file holds the edits above.");
    }
    return keepAsRecipe(model(), when, lines);
}

void Recovery::discard() const {
    removeFilesOf(journalPath);
}

std::optional<Recovery> recoveryAt(const fs::path& journalPath) {
    Recovery recovery{.journalPath = journalPath, .lock = std::make_shared<QLockFile>(lockOf(journalPath))};
    // Stale when its process is gone, never by age.
    recovery.lock->setStaleLockTime(0);
    if (!recovery.lock->tryLock())
        return std::nullopt;
    if (std::error_code unreadable; !fs::exists(journalPath, unreadable)) {
        recovery.discard();
        return std::nullopt;
    }
    // One that cannot be read at all counts as damaged.
    QFile file(journalPath);
    recovery.history = share(readHistory(file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray()));
    recovery.when = QFileInfo(journalPath).lastModified();
    return recovery;
}

std::vector<Recovery> findRecoveries() {
    // A kill may leave a lock or kept files with no journal.
    std::set<fs::path> journals;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(stateFolder("recovery"), unreadable)) {
        const fs::path& path = entry.path();
        if (path.extension() == ".journal")
            journals.insert(path);
        else if (path.stem().extension() == ".journal")
            journals.insert(path.parent_path() / path.stem());
    }

    std::vector<Recovery> found;
    for (const fs::path& path : journals) {
        std::optional<Recovery> recovery = recoveryAt(path);
        if (!recovery)
            continue;
        if (!recovery->isTooNew() && recovery->unsavedEditCount() == 0)
            recovery->discard();
        else
            found.push_back(std::move(*recovery));
    }
    std::ranges::sort(found, {}, &Recovery::when);
    return found;
}

} // namespace graft
