#include "core/edit/recipe.h"

#include "core/io/pending_file.h"

#include <QTextStream>

namespace graft {

namespace {

void atLine(const std::filesystem::path& path, int number, const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        fail("{}, line {}: {}", path.string(), number, error.what());
    }
}

} // namespace

std::vector<RecipeLine> readRecipe(const std::filesystem::path& path) {
    QTextStream stream(QByteArray::fromStdString(readFile(path)));
    std::vector<RecipeLine> lines;
    QString text;
    for (int number = 1; stream.readLineInto(&text); ++number) {
        atLine(path, number, [&] {
            if (const Words words = splitWords(text.toStdString()); !words.empty())
                lines.push_back({number, withPaths(words, [&path](const std::filesystem::path& named) {
                                     return path.parent_path() / named;
                                 })});
        });
    }
    return lines;
}

std::vector<std::string> applyRecipe(Editor& editor, const std::filesystem::path& path) {
    std::vector<std::string> notes;
    for (const RecipeLine& line : readRecipe(path))
        atLine(path, line.number, [&] { notes.append_range(editor.apply(line.words).report.notes); });
    return notes;
}

} // namespace graft
