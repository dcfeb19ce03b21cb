#include "core/document/loading.h"

#include "core/document/checkpoint.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/text.h"

namespace graft {
namespace {

LoadedModel open(const std::filesystem::path& path, const Progress& progress) {
    OpenedModel opened = openModel(path, progress);
    return {{std::filesystem::absolute(path), opened.file->stamp()}, Editor(std::move(opened.model))};
}

void inferShapes(Editor& editor, const Progress& progress) {
    editor.adoptShapes(editor.shapeWork().run(progress), editor.revision());
}

std::filesystem::path keepAsRecipe(const std::filesystem::path& model, const std::vector<std::string>& lines) {
    const std::string stamp = QDateTime::currentDateTime().toString("yyyyMMdd-HHmmss-zzz").toStdString();
    std::filesystem::path path = stateFolder("recipes") / formatted("{}-{}.graft", model.stem().string(), stamp);
    writeFile(path, joined(lines, "\n") + "\n");
    return path;
}

} // namespace

LoadedModel loadModel(const std::filesystem::path& path, const Progress& progress) {
    LoadedModel loaded = open(path, progress);
    inferShapes(loaded.editor, progress);
    return loaded;
}

LoadedModel loadAndReplay(const JournalBase& base, const std::vector<std::string>& lines, const Progress& progress) {
    LoadedModel loaded = base.checkpoint.isEmpty() ? open(base.model, progress)
                                                   : LoadedModel{base, Editor(readCheckpoint(base.checkpoint))};
    if (loaded.base.stamp != base.stamp && !lines.empty())
        loaded.warnings.push_back(formatted(
            "{} has changed since the edits were made. They were replayed on the new file.", base.model.string()));
    for (std::size_t done = 0; done < lines.size(); ++done) {
        progress.check();
        try {
            loaded.editor.apply(splitWords(lines[done]));
        } catch (const Error& error) {
            loaded.warnings.push_back(formatted(
                "Only {} of {} could be replayed. \"{}\" no longer fits: {} All the edits are kept in {}.", done,
                counted(lines.size(), "edit"), lines[done], error.what(), keepAsRecipe(base.model, lines).string()));
            break;
        }
    }
    inferShapes(loaded.editor, progress);
    return loaded;
}

} // namespace graft
