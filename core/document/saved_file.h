#pragma once

#include "core/base/platform/source_file.h"

#include <optional>

namespace graft {

class Editor;

/// A state of an open model: the serial of the last step that led to it, or `asOpened`.
using StepSerial = std::uint64_t;
constexpr StepSerial asOpened = 0;

/// The file of an open model, as it was when the model was opened or last saved.
struct SavedFile {
    std::filesystem::path path;
    FileStamp stamp;
    /// The state that the file holds. None if no step of the history leads to it.
    std::optional<StepSerial> step = asOpened;
};

/// The state that the model is in. Steps of the view do not count.
StepSerial currentStep(const Editor& editor);

} // namespace graft
