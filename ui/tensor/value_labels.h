#pragma once

#include "core/document/run_settings.h"
#include "core/io/labels.h"

namespace graft {

/// Where the class labels of one value come from.
struct LabelFiles {
    /// The file that the user chose for this value.
    std::filesystem::path chosen;
    /// With none chosen: files that name the classes of the model's outputs in general, the likeliest first.
    std::vector<std::filesystem::path> general;

    bool operator==(const LabelFiles&) const = default;
};

/// Only an output of the model has general files: those of the run settings, and the `config.json` of its companions.
LabelFiles labelFilesOf(const Model& model, const std::filesystem::path& modelPath, const RunSettings& settings,
                        ValueId id);

struct FoundLabels {
    std::optional<ClassLabels> labels;
    /// For the user: where they came from, or why the chosen file gives none.
    std::string note;
};

/// Reads the files. A general one counts only if it has a label for each element of the last long axis.
FoundLabels findLabels(const LabelFiles& files, const Dims& dims);

} // namespace graft
