#include "core/edit/recipe.h"

#include "core/base/text.h"
#include "core/io/onnx_text.h"
#include "core/io/text_lines.h"

#include <QByteArrayView>

namespace graft {

namespace {

void atLine(const std::filesystem::path& path, int number, const std::function<void()>& work) {
    try {
        work();
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        fail("{}, line {}: {}", path.string(), number, error.what());
    }
}

bool isUtf8(std::string_view text) {
    return QByteArrayView(text).isValidUtf8();
}

/// A comment may be in any encoding. A word in another would become a name that nobody meant.
Words wordsOf(const std::string& line) {
    const Words words = splitWords(line);
    const auto foreign = std::ranges::find_if_not(words, isUtf8);
    if (foreign != words.end() && !isUtf8(line))
        fail("\"{}\" is not UTF-8. Save the recipe in that encoding.", printable(*foreign));
    return words;
}

} // namespace

std::vector<RecipeLine> readRecipe(const std::filesystem::path& path) {
    const auto besideRecipe = [&path](const std::filesystem::path& named) { return path.parent_path() / named; };
    std::vector<RecipeLine> lines;
    for (const TextLine& line : splitLines(readTextFile(path))) {
        atLine(path, line.number, [&] {
            if (const Words words = wordsOf(line.text); !words.empty())
                lines.push_back({line.number, withPaths(words, besideRecipe)});
        });
    }
    return lines;
}

std::vector<std::string> applyRecipe(Editor& editor, const std::filesystem::path& path, const Progress& progress) {
    const std::vector<RecipeLine> lines = readRecipe(path);
    const auto share = [&lines](std::ptrdiff_t done) {
        return static_cast<double>(done) / static_cast<double>(lines.size());
    };
    std::vector<std::string> notes;
    for (const auto& [done, line] : std::views::enumerate(lines)) {
        progress.report(share(done));
        const Progress ofLine = progress.part(share(done), share(done + 1));
        atLine(path, line.number, [&] { notes.append_range(editor.apply(line.words, ofLine).report.notes); });
    }
    return notes;
}

} // namespace graft
