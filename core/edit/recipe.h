#pragma once

#include "core/edit/editor.h"

namespace graft {

/// Applies each line of a recipe file, and returns the commands' notes. An error names the file and the line.
std::vector<std::string> applyRecipe(Editor& editor, const std::filesystem::path& path);

} // namespace graft
