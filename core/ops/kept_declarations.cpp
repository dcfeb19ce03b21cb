#include "core/ops/kept_declarations.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "core/ops/declared_ops.h"

#include <QDir>
#include <QStandardPaths>

namespace graft {

std::filesystem::path keptDeclarationsFolder() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation)) / "graft" / "ops";
}

std::vector<std::string> declareKeptOps() {
    std::vector<std::string> mistakes;
    const QDir folder(pathText(keptDeclarationsFolder()));
    for (const QFileInfo& file : folder.entryInfoList({"*.ops"}, QDir::Files | QDir::Hidden)) {
        try {
            declareOpsFrom(toPath(file.filePath()));
        } catch (const Error& error) {
            for (const std::string_view line : splitList(error.what(), '\n'))
                mistakes.emplace_back(line);
        }
    }
    return mistakes;
}

} // namespace graft
