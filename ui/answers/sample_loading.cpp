#include "ui/answers/sample_loading.h"

#include "core/io/state_folder.h"

#include <QFileDialog>

namespace graft {

QString askForSamples(const Workspace& workspace, bool isFolder, QWidget* parent) {
    const QString start = pathText(workspace.userFolder());
    if (isFolder)
        return QFileDialog::getExistingDirectory(parent, "A folder of samples", start);
    return QFileDialog::getOpenFileName(parent, "A table of samples", start, "Tables (*.csv *.tsv *.jsonl)");
}

void loadSample(Workspace& workspace, const std::vector<std::string>& texts,
                const std::vector<std::filesystem::path>& files, const std::filesystem::path& set) {
    if (set.empty())
        return workspace.tryout().setSample(texts, files);
    workspace.runSetup().changeComputation([&](RunSettings& settings) {
        settings.inputs().setSample(workspace.model(), {}, {});
        settings.inputs().set = set;
    });
    workspace.tryout().answer();
}

} // namespace graft
