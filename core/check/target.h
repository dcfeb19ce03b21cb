#pragma once

#include "core/check/problems.h"

#include <set>

namespace graft {

/// What a compiler or accelerator takes. docs/problems.md describes the file.
struct Target {
    /// Empty for one that is built in.
    std::filesystem::path file;
    std::string name;
    /// Which release its facts are about, and where they come from.
    std::string version;
    std::string source;
    /// The execution provider that it describes. The runtime computes what is constant before that sees the model.
    std::string provider;
    /// As qualifiedName() writes them, in lower case; "domain::*" is a whole domain. No `ops` means all.
    std::optional<std::set<std::string>> ops;
    std::set<std::string> forbiddenOps;
    std::optional<std::set<int>> types;
    int lowestOpset = 0;
    int highestOpset = INT32_MAX;
    int highestRank = INT32_MAX;
    bool staticShapes = false;

    /// Each is by the op, as in `ops`. The first two are about a node's data, which for most ops is its first input.
    std::map<std::string, std::set<int>> typesOfOp;
    std::map<std::string, std::set<int>> ranksOfOp;
    std::map<std::string, std::set<int>> constantInputsOfOp;
    /// Of what a QuantizeLinear gives and a DequantizeLinear takes.
    std::optional<std::set<int>> quantizedTypes;
    bool needsSymmetricQuantization = false;
    bool leavesSizesToCpu = false;
    /// Nodes inside an If, a Loop or a Scan.
    bool takesBodies = true;

    /// What findTarget() finds it by.
    std::string reference() const { return file.empty() ? name : file.string(); }
};

/// Throws LineErrors.
Target readTarget(const std::filesystem::path& path);
/// "coreml", "openvino" and so on.
std::vector<std::string> builtInTargetNames();
/// None if no such target is built in. Any letter case will do.
std::optional<Target> builtInTarget(std::string_view name);
/// A file, or else one that is built in.
Target findTarget(const std::string& nameOrFile);

/// One problem for each node or input where the model first leaves what the target takes. A fix that makes sizes
/// static uses `sizes`, as far as they go.
Problems checkTarget(const Model& model, const Shapes& shapes, const Target& target, const DimValues& sizes = {});

} // namespace graft
