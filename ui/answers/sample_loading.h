#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

/// Asks for a table of samples, or a folder. Empty if the user backs out.
QString askForSamples(const Workspace& workspace, bool isFolder, QWidget* parent);

/// Makes one of many samples the input of the debugger, and shows its answer. `set` is a folder of `input_K.pb` files.
void loadSample(Workspace& workspace, const std::vector<std::string>& texts,
                const std::vector<std::filesystem::path>& files, const std::filesystem::path& set);

} // namespace graft
