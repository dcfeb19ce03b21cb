#pragma once

#include "core/groups/grouping.h"
#include "core/profile/baseline.h"

namespace graft {

/// For later versions of the same open model, whose nodes keep their ids.
Baseline baselineOf(const Profile& profile);

/// A line of a profile's table.
struct ProfileRow {
    std::string name;
    std::string opType;
    /// None for a kernel of the runtime's own, and for a node that is gone.
    std::vector<NodeId> nodes;
    GroupId group;
    Timing time;
    Effort effort;
    /// "FusedConv", "in conv1", "optimised away", "12 nodes".
    std::string kernel;
    /// Providers and engines.
    std::string place;
    std::optional<Timing> before;
    /// What the machine may account for of the change from `before`.
    Drift drift;
};

// The slowest first. `baseline` may be null.

/// Each node of the graph that is no constant, with all that is inside it.
std::vector<ProfileRow> rowsByNode(const Profile& profile, GraphId graph, const Baseline* baseline);
/// The nodes of all graphs, each less what is inside it.
std::vector<ProfileRow> rowsByOpType(const Profile& profile, const Baseline* baseline);
std::vector<ProfileRow> rowsByGroup(const Profile& profile, const Grouping& grouping, const Baseline* baseline);
/// The kernels that no node could be found for, by their op.
std::vector<ProfileRow> rowsOfRuntime(const Profile& profile);
/// What providers compiled, each as it was measured.
std::vector<ProfileRow> rowsOfPartitions(const Profile& profile);

/// Sentences on the latency, loading, memory, and the change from the baseline.
std::vector<std::string> summaryOf(const Profile& profile, const Baseline* baseline);

} // namespace graft
