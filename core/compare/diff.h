#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

struct Change {
    enum class Kind : std::uint8_t { Added, Removed, Changed };
    enum class Subject : std::uint8_t { Node, Weight, Input, Output, Function, Model };
    static constexpr std::array<std::string_view, 3> kindNames{"added", "removed", "changed"};
    static constexpr std::array<std::string_view, 6> subjectNames{"node",   "weight",   "input",
                                                                  "output", "function", "model"};

    Kind kind = Kind::Changed;
    Subject subject = Subject::Node;
    /// The name in the later model, or in the earlier one if the thing was removed.
    std::string name;
    std::string opType;
    /// The path of its graph, in the same model as the name. Empty for the main graph.
    std::string graph;
    /// "strides: [1, 1] → [2, 2]".
    std::vector<std::string> details;
    /// Where to show it in the later model: the node itself, a weight's first user, or what followed a removed node.
    NodeId node;
    ValueId value;

    /// `Conv "conv1" in If_0/then_branch`, `input "x"`.
    std::string title() const;
};

struct ModelDiff {
    std::vector<Change> changes;
    /// Inner names are no part of what a model does, so these are no changes.
    std::size_t renamedNodes = 0;
    std::size_t renamedValues = 0;
    /// Weights whose data is not at hand in one of the two.
    std::size_t unreadWeights = 0;

    /// "2 added, 1 changed. 14 values were renamed."
    std::string summary() const;
};

ModelDiff diffModels(const Model& before, const Model& after, const Progress& progress = {});

/// Opens a model. Git passes the null device for a file that is new or deleted, and that gives an empty model.
Model openVersion(const std::filesystem::path& path, const Progress& progress = {});

} // namespace graft
