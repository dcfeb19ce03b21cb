#include "core/edit/recipe.h"

#include "core/io/pending_file.h"

#include <QTextStream>

namespace graft {

std::vector<std::string> applyRecipe(Editor& editor, const std::filesystem::path& path) {
    QTextStream stream(QByteArray::fromStdString(readFile(path)));
    std::vector<std::string> notes;
    QString line;
    for (int number = 1; stream.readLineInto(&line); ++number) {
        try {
            notes.append_range(editor.apply(splitWords(line.toStdString())).report.notes);
        } catch (const Error& error) {
            fail("{}, line {}: {}", path.string(), number, error.what());
        }
    }
    return notes;
}

} // namespace graft
