#pragma once

#include "core/base/table.h"
#include "core/debug/value_store.h"

namespace graft {

/// Where a debugger stands.
struct Pause {
    struct Level {
        GraphId graph;
        /// The node that the next level lies in. In the last level: the one that ran last or failed, if any.
        NodeId node;
        /// From 0.
        std::optional<std::int64_t> iteration;
        std::optional<std::int64_t> iterations;
        std::size_t done = 0;
        std::size_t total = 0;
    };

    /// From the main graph inwards.
    std::vector<Level> stack;
    bool isFinished = false;
    /// A sentence, if it stopped for a breakpoint or missed where it was sent.
    std::string reason;
    /// The value that met a condition.
    ValueId culprit;

    NodeId node() const { return stack.empty() ? NodeId{} : stack.back().node; }
};

/// The last that a run has made of a value.
struct SeenValue {
    Shared<ValueSummary> summary;
    Hash key;
    /// It is of the model before an edit, or of another iteration or call.
    bool isStale = false;
    bool isOverwritten = false;
};

using SeenValues = Table<ValueId, SeenValue>;

} // namespace graft
