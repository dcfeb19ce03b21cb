#pragma once

#include "core/base/progress.h"
#include "core/base/words.h"
#include "core/model/model.h"

#include <filesystem>

namespace graft {

// What is pasted must outlast the clipboard, since journals and recipes replay it.

/// As ONNX text, with large weights left out. If it has no such form, a comment that says why.
std::string clipText(const Model& clip);
/// The arguments of `paste` for it: its text where that is short and says all, else a file in the state folder.
Words pasteArguments(const Model& clip, const Progress& progress);

/// Writes commands as a recipe that can be moved with its folder: paths below that become relative, and the files of
/// what was pasted are copied beside it.
void writeRecipe(const std::filesystem::path& path, const std::vector<std::string>& lines);

} // namespace graft
