#pragma once

#include "core/model/model.h"

#include <filesystem>

namespace graft {

/// The inputs that could take a picture, or a sound, the likeliest first.
std::vector<ValueId> pictureInputsOf(const Model& model);
std::vector<ValueId> soundInputsOf(const Model& model);

/// For a file that was given without the name of an input: the one that an array's file is named after, or else the
/// first that takes its kind and is not `filled`. Throws if there is none.
ValueId inputForFile(const Model& model, const std::filesystem::path& path, const std::function<bool(ValueId)>& filled);

} // namespace graft
