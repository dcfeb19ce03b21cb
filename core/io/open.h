#pragma once

#include "core/model/model.h"
#include "core/model/progress.h"

namespace graft {

struct OpenedModel {
    Model model;
    std::shared_ptr<const SourceFile> file;
};

/// Reads a model's structure and none of its weights. Throws, naming the cause, only if the file is no model at all or
/// is past a limit; a broken model opens.
OpenedModel openModel(const std::filesystem::path& path, const Progress& progress = {});

} // namespace graft
