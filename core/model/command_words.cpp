#include "core/model/command_words.h"

#include "core/model/naming.h"

namespace graft {

Words joinCommand(std::string_view name, const Words& arguments, const Words& options) {
    const auto looksLikeOption = [](const std::string& word) { return word.starts_with("--"); };
    Words words{std::string(name)};
    if (std::ranges::any_of(arguments, looksLikeOption)) {
        words.append_range(options);
        words.emplace_back("--");
        words.append_range(arguments);
    } else {
        words.append_range(arguments);
        words.append_range(options);
    }
    return words;
}

Words commandWords(const Model& model, GraphId graph, std::string_view name, const Words& arguments,
                   const Words& options) {
    Words all = options;
    if (graph != model.main())
        all.append_range(Words{"--in", graphPath(model, graph)});
    return joinCommand(name, arguments, all);
}

} // namespace graft
