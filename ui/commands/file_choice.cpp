#include "ui/commands/file_choice.h"

#include "core/io/state_folder.h"
#include "ui/look/display_text.h"

#include <QFileDialog>
#include <QRegularExpression>

namespace graft {
namespace fs = std::filesystem;

fs::path askForFile(QWidget* parent, const QString& title, const fs::path& suggested, const QString& filters) {
    QFileDialog dialog(parent, title, pathText(suggested), filters);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(pathText(suggested.extension()));
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, [&dialog](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("*.", 1).chopped(filter.contains("*.") ? 1 : 0));
    });
    return dialog.exec() == QDialog::Accepted ? toPath(dialog.selectedFiles().front()) : fs::path();
}

fs::path fileNamedAfter(const Workspace& workspace, const std::string& name, const char* ending) {
    static const QRegularExpression unsafe(R"([^\w.-]|^\.)");
    return workspace.userFolder() / toPath(toDisplayText(name).right(100).replace(unsafe, "_") + ending);
}

void writeInBackground(Workspace& workspace, std::function<std::string(const Progress&)> work) {
    const auto guarded = [work = std::move(work), sources = workspace.document().sources()](const Progress& progress) {
        const OutputGuard guard(sources);
        return work(progress);
    };
    workspace.inBackground(
        guarded, [&workspace](const std::string& text) { Q_EMIT workspace.notice(toDisplayText(text), false); });
}

} // namespace graft
