#pragma once

#include "core/edit/editor.h"

namespace graft {

struct RecipeLine {
    /// From 1.
    int number = 0;
    Words words;
};

/// The commands, with their paths taken from the recipe's folder. An error names the file and the line.
std::vector<RecipeLine> readRecipe(const std::filesystem::path& path);

/// Applies each line of a recipe file, and returns the commands' notes. An error names the file and the line.
std::vector<std::string> applyRecipe(Editor& editor, const std::filesystem::path& path, const Progress& progress = {});

} // namespace graft
