#pragma once

#include "core/model/tensor.h"

#include <map>

namespace graft {

/// The names of the classes along one axis of a tensor.
struct ClassLabels {
    std::size_t axis = 0;
    /// By the index along that axis. A class may have none.
    std::map<std::int64_t, std::string> names;
};

/// Reads labels for a tensor of shape `dims`, from text with one on each line or from JSON: the `id2label` of a
/// `config.json`, such a table by itself, or a list of names.
///
/// They belong to the last axis that is longer than 1, or else to the only axis that has an element for each of them.
/// Throws, naming the file and the cause, if the file holds no labels or they fit no axis.
ClassLabels readLabels(const std::filesystem::path& path, const Dims& dims);

/// The same where no shape is known. Blank lines are then no classes.
std::map<std::int64_t, std::string> readLabelList(const std::filesystem::path& path);

} // namespace graft
