#pragma once

#include "core/model/tensor.h"

namespace graft {

/// Maps a whole file of a scratch folder. An `owned` file goes with the last copy of the bytes.
Bytes mapScratchFile(const std::filesystem::path& path, bool owned);
void writeScratchFile(const std::filesystem::path& path, std::string_view bytes);

} // namespace graft
