#include "ui/tensor/value_labels.h"

#include "core/runtime/run_session.h"
#include "core/tensor/slice.h"

namespace graft {

LabelFiles labelFilesOf(const Model& model, const std::filesystem::path& modelPath, const RunSettings& settings,
                        ValueId id) {
    if (const auto chosen = settings.valueLabels.find(id); chosen != settings.valueLabels.end())
        return {.chosen = chosen->second};
    LabelFiles files;
    if (!std::ranges::contains(modelOutputs(model), id))
        return files;
    if (!settings.labels.empty())
        files.general.push_back(settings.labels);
    if (!settings.companions.labels.empty())
        files.general.push_back(settings.companions.labels);
    const std::filesystem::path& chosen = settings.companions.folder;
    if (chosen.empty())
        files.general.append_range(
            std::array{modelPath.parent_path() / "config.json", modelPath.parent_path().parent_path() / "config.json"});
    else
        files.general.push_back(chosen / "config.json");
    return files;
}

FoundLabels findLabels(const LabelFiles& files, const Dims& dims) {
    if (!files.chosen.empty()) {
        try {
            return {.labels = readLabels(files.chosen, dims)};
        } catch (const Error& error) {
            return {.note = error.what()};
        }
    }
    for (const std::filesystem::path& path : files.general) {
        // Reading a pipe or a device might never end.
        if (std::error_code absent; !std::filesystem::is_regular_file(path, absent))
            continue;
        try {
            ClassLabels labels = readLabels(path, dims);
            if (labels.axis == TableShape(dims).across)
                return {std::move(labels), formatted("Labels from {}", path.filename().string())};
        } catch (const Error&) {
            continue; // Nobody asked for this file, and it is meant for another output or for none.
        }
    }
    return {};
}

} // namespace graft
