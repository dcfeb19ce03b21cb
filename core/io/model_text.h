#pragma once

#include "core/model/model.h"

namespace graft {

/// What a save writes into `target`, whose name says that it holds a model as text. Throws if text cannot hold it.
std::string modelFileText(const Model& model, const std::filesystem::path& target);

} // namespace graft
