#include "ui/commands/picture_dialog.h"

#include "core/io/state_folder.h"
#include "ui/commands/file_choice.h"
#include "ui/scene/picture_export.h"

namespace graft {

void askAndExportPicture(Workspace& workspace, const QRectF& area, QWidget* parent) {
    const std::filesystem::path suggested = std::filesystem::path(workspace.document().path()).replace_extension("svg");
    const std::filesystem::path path = askForFile(parent, "Export a picture", suggested,
                                                  "SVG drawing (*.svg);;PNG image (*.png);;PDF document (*.pdf)");
    if (path.empty() || !workspace.scene())
        return;

    writeInBackground(workspace, [scene = share(*workspace.scene()), shapes = workspace.shapes(),
                                  marks = workspace.highlights().marks().forPicture(*workspace.scene()),
                                  theme = Theme::current(), path, area](const Progress&) {
        const double scale = exportPicture({*scene, shapes, marks, theme}, path, area);
        if (scale >= 0.5)
            return formatted("Exported {}.", path.string());
        return formatted("Exported {}, at {:.2g} % since the graph is large. SVG and PDF keep the text.", path.string(),
                         scale * 100);
    });
}

} // namespace graft
