#pragma once

#include "core/edit/command.h"

#include <filesystem>

namespace graft {

// Edit commands as the Python client spells them.

/// "set_batch" for the command set-batch, "keep_op" for the option --keep-op, and "with_" for --with.
std::string pythonName(std::string_view name);

/// The call that does what a recipe line does: `model.set_batch("batch")`.
std::string pythonCall(const std::string& line);

/// Opens `model` and applies the lines. With an empty path, the user must fill that in.
std::string pythonScript(const std::filesystem::path& model, const std::vector<std::string>& lines);

} // namespace graft
