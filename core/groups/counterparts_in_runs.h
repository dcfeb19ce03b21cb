#pragma once

#include "core/groups/grouping.h"

namespace graft {

/// Where a group lies in a run of blocks that are alike.
struct PlaceInRun {
    /// Those of the run, in order.
    std::vector<GroupId> blocks;
    /// Of the block that is or holds the group.
    std::size_t index = 0;
};

/// In the innermost run around the group. None if it lies in no run.
std::optional<PlaceInRun> placeInRun(const Grouping& grouping, GroupId id);

/// The group that is to the block `steps` further on what `id` is to its own. Where that block has no such group, it is
/// the nearest one around the place. None if the run has no such block.
GroupId counterpartInRun(const Grouping& grouping, GroupId id, int steps);

/// Whether both are at the same place in two blocks of one run. Either may be none, or gone.
bool areCounterparts(const Grouping& grouping, GroupId a, GroupId b);

} // namespace graft
