#pragma once

#include "ui/scene/view_choices.h"

namespace graft {

/// How a model is shown: the choices for each of its graphs.
using ViewState = std::map<GraphId, ViewChoices>;

/// What was kept for the model at that path, as far as its names still fit. Empty if nothing was.
ViewState readViewState(const std::filesystem::path& path, const Model& model);
/// In the user's state folder. docs/files.md describes the format.
void writeViewState(const std::filesystem::path& path, const Model& model, const ViewState& state);

} // namespace graft
