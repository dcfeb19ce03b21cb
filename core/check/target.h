#pragma once

#include "core/check/problems.h"

#include <set>

namespace graft {

/// What a compiler or accelerator takes. docs/problems.md describes the file.
struct Target {
    std::filesystem::path file;
    std::string name;
    /// As qualifiedName() writes them, in lower case; "domain::*" is a whole domain. No `ops` means all.
    std::optional<std::set<std::string>> ops;
    std::set<std::string> forbiddenOps;
    std::optional<std::set<int>> types;
    int lowestOpset = 0;
    int highestOpset = INT32_MAX;
    int highestRank = INT32_MAX;
    bool staticShapes = false;
};

/// Throws LineErrors.
Target readTarget(const std::filesystem::path& path);
/// Errors, one for each node or input where the model first leaves what the target takes.
Problems checkTarget(const Model& model, const Shapes& shapes, const Target& target);

} // namespace graft
