#pragma once

#include "core/profile/profile.h"

namespace graft {

/// What is kept of a profile to set a later one against.
struct Baseline {
    struct Entry {
        /// None if the later model has no such node.
        NodeId node;
        /// None if it has no such graph.
        GraphId graph;
        std::string name;
        std::string opType;
        Timing time;
        Effort effort;
    };

    Timing latency;
    ProfileSetup setup;
    MachineState machine;
    std::vector<Entry> nodes;
    std::map<std::string, Timing> opTypes;
};

/// Throws if the two were measured at other sizes. Where either does not record its sizes, the FLOPs and bytes of their
/// nodes tell.
void requireComparable(const Profile& profile, const Baseline& baseline);

/// Whether the runtime's threads waited for cores so much that the times say little of the model.
bool wasBusy(const MachineState& machine);

/// Sentences on whether the model is slower, why that cannot be told, and what was set up otherwise.
std::vector<std::string> changeSummary(const Profile& profile, const Baseline& baseline);

} // namespace graft
