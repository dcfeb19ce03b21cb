#include "core/document/loading.h"

#include "core/base/text.h"
#include "core/document/journal/journal.h"
#include "core/document/own_weights.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"

#include <QDateTime>

namespace graft {
namespace fs = std::filesystem;

LoadedModel openForEditing(const fs::path& path, const RuntimeFactory& runtimes, const Progress& progress) {
    OpenedModel opened = openModel(path, progress);
    return {{fs::absolute(path), opened.file->stamp()}, Editor(std::move(opened.model), runtimes)};
}

void replayLine(LoadedModel& loaded, const std::string& line, const Progress& progress) {
    progress.check();
    const BlobId firstNew{loaded.editor.model().blobCount()};
    try {
        loaded.editor.apply(splitWords(line), {progress.stop});
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        fail("\"{}\" no longer fits: {}", line, error.what());
    }
    loaded.editor.moveBlobs(copyBorrowedWeights(loaded.editor.model(), firstNew, {progress.stop}));
}

void finishLoading(LoadedModel& loaded, const Progress& progress) {
    Editor& editor = loaded.editor;
    editor.adoptShapes(editor.shapeWork().run(progress), editor.revision());
    loaded.journal = std::make_shared<Journal>();
    try {
        if (currentStep(editor) != loaded.file.step)
            loaded.journal->follow(editor, loaded.file);
    } catch (const Error&) {
        return; // The Document tries again, and tells the user.
    }
}

fs::path keepAsRecipe(const fs::path& model, const QDateTime& when, const std::vector<std::string>& lines) {
    const std::string stem = model.empty() ? "unknown" : model.stem().string();
    const std::string time = when.toString("yyyyMMdd-HHmmss-zzz").toStdString();
    fs::path path = stateFolder("recipes") / formatted("{}-{}.graft", stem, time);
    writeFile(path, joined(lines, "\n") + "\n", PendingFile::Kind::Private);
    return path;
}

LoadedModel loadModel(const fs::path& path, const RuntimeFactory& runtimes, const Progress& progress) {
    return loadAndReplay(path, {}, runtimes, progress);
}

LoadedModel loadAndReplay(const fs::path& path, const std::vector<std::string>& lines, const RuntimeFactory& runtimes,
                          const Progress& progress) {
    LoadedModel loaded = openForEditing(path, runtimes, progress);
    std::size_t done = 0;
    try {
        for (; done < lines.size(); ++done)
            replayLine(loaded, lines[done], progress);
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        const fs::path recipe = keepAsRecipe(path, QDateTime::currentDateTime(), lines);
        loaded.warnings.push_back(formatted("Only {} of {} could be replayed. {} All the edits are kept in {}.", done,
                                            counted(lines.size(), "edit"), error.what(), recipe.string()));
    }
    finishLoading(loaded, progress);
    return loaded;
}

} // namespace graft
