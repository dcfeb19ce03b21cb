#pragma once

#include "ui/workspace/workspace.h"

class QWidget;

namespace graft {

// What all exports share.

/// Empty if the user backed out. With no extension it gets that of the chosen filter.
std::filesystem::path askForFile(QWidget* parent, const QString& title, const std::filesystem::path& suggested,
                                 const QString& filters);
/// In the user's folder, whatever the name holds.
std::filesystem::path fileNamedAfter(const Workspace& workspace, const std::string& name, const char* ending);
/// `work` returns what to say.
void writeInBackground(Workspace& workspace, std::function<std::string(const Progress&)> work);

} // namespace graft
