#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

struct OpenedModel {
    Model model;
    std::shared_ptr<const SourceFile> file;
};

/// Reads a model's structure and none of its weights. Throws, naming the cause, only if the file is no model at all or
/// is past a limit; a broken model opens. `dataFolder` is for files of Graft's own making, whose external data is
/// named relative to that folder and not to their own.
OpenedModel openModel(const std::filesystem::path& path, const Progress& progress = {},
                      const std::filesystem::path& dataFolder = {});

} // namespace graft
