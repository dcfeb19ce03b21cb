#pragma once

#include <optional>
#include <string>
#include <vector>

namespace graft {

/// Opens the window on these models and returns when it is closed. With `earlier`, it shows how they differ from that
/// model.
int runWindow(char** argv, const std::vector<std::string>& models, const std::vector<std::string>& opFiles,
              const std::vector<std::string>& pluginFiles, const std::optional<std::string>& runtime,
              const std::string& earlier = {});

/// To be called once Qt's application exists. Qt adopts the user's locale, in which libonnx may read "0.5" as 0.
void useStandardNumbers();

} // namespace graft
