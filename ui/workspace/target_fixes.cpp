#include "ui/workspace/target_fixes.h"

namespace graft {

void applyTargetFixes(Workspace& workspace, const std::string& target) {
    Words words{"fit-target", target};
    const DimValues& tried = workspace.document().triedSizes();
    for (const Symbol& symbol : inputSymbols(workspace.model()))
        if (tried.contains(symbol.name))
            words.push_back(formatted("{}={}", symbol.name, tried.at(symbol.name)));
    workspace.commands().start(words);
}

} // namespace graft
