#include "ui/profile/profile_commands.h"

#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "core/io/scratch_folder.h"
#include "core/io/state_folder.h"
#include "core/profile/profile_files.h"
#include "core/runtime/engine_swap.h"
#include "ui/commands/file_choice.h"
#include "ui/look/display_text.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QJsonDocument>

namespace graft {
namespace fs = std::filesystem;

namespace {

std::string stemOf(Workspace& workspace) {
    return workspace.document().path().stem().string();
}

} // namespace

void askToSweep(Workspace& workspace, QWidget* parent) {
    QStringList offers;
    for (const Symbol& symbol : inputSymbols(workspace.model()))
        offers.append(toDisplayText(symbol.name) + "=1..32");
    bool isAccepted = false;
    const QString sizes = QInputDialog::getItem(parent, "Sweep a dimension",
                                                "Sizes such as batch=1,2,8, or batch=1..32 for each doubling:", offers,
                                                0, true, &isAccepted);
    if (isAccepted)
        workspace.profiling().startSweep(sizes.toStdString());
}

void openOptimised(Workspace& workspace, QWidget*) {
    workspace.inBackground(
        [name = stemOf(workspace) + ".optimised.onnx", profile = workspace.profiling().profile(),
         sources = workspace.document().sources()](const Progress& progress) {
            // The file is as readable as the model, and so is what the user saves of it. Its folder is private.
            const OutputGuard guard(sources);
            // It goes when Graft ends. Each model has a folder of its own, since an earlier one may still be open.
            static const ScratchFolder all(ScratchFolder::Purpose::OptimisedModels);
            static std::atomic<int> count = 0;
            const fs::path folder = all.path() / std::to_string(++count);
            fs::create_directory(folder, all.path());
            fs::path path = folder / name;
            saveOptimised(*profile, path, progress);
            return path;
        },
        [&workspace](const fs::path& written) { Q_EMIT workspace.openRequested(written); });
}

void exportProfile(Workspace& workspace, QWidget* parent) {
    const Shared<Profile> profile = workspace.profiling().profile();
    const fs::path path =
        askForFile(parent, "Export the profile", fileNamedAfter(workspace, stemOf(workspace), ".profile.json"),
                   "JSON (*.json);;CSV (*.csv)");
    if (path.empty())
        return;
    writeInBackground(workspace, [path, profile, baseline = workspace.profiling().baseline()](const Progress&) {
        writeFile(path, hasExtension(path, ".csv")
                            ? profileCsv(*profile, baseline.get())
                            : QJsonDocument(profileJson(*profile, baseline.get())).toJson().toStdString());
        return formatted("Exported {}.", path.filename().string());
    });
}

void exportTrace(Workspace& workspace, QWidget* parent) {
    const Shared<Profile> profile = workspace.profiling().profile();
    const fs::path path =
        askForFile(parent, "Export the trace", fileNamedAfter(workspace, stemOf(workspace), ".trace.json"),
                   "Chrome trace (*.json)");
    if (path.empty())
        return;
    writeInBackground(workspace, [path, profile](const Progress&) {
        writeFile(path, profileTrace(*profile));
        return formatted("Exported {}.", path.filename().string());
    });
}

void chooseAndImportProfile(Workspace& workspace, QWidget* parent) {
    const QString path =
        QFileDialog::getOpenFileName(parent, "Import a profile of ONNX Runtime", pathText(workspace.userFolder()),
                                     "Profiles (*.json);;All files (*)");
    if (!path.isEmpty())
        workspace.profiling().import(toPath(path));
}

void chooseEngine(Workspace& workspace, Engine::Kind kind) {
    workspace.runSetup().changeComputation([kind](RunSettings& settings) { settings.runtime.engine.kind = kind; });
}

void confineEngine(Workspace& workspace, std::vector<NodeId> nodes) {
    const std::set<NodeId> chosen = withInnerNodes(workspace.model(), std::move(nodes));
    workspace.runSetup().changeComputation([&chosen](RunSettings& settings) {
        Engine& engine = settings.runtime.engine;
        engine = {engine.kind == Engine::Kind::Ort ? Engine::Kind::OneDnn : engine.kind, chosen};
    });
}

} // namespace graft
