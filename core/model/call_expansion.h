#pragma once

#include "core/model/limits.h"
#include "core/model/model.h"

namespace graft {

/// What some nodes come to when each call of a local function is replaced by the function's nodes, at every depth.
/// Thirty functions that each call the next twice fit into 2 KB, and come to billions.
struct CallExpansion {
    /// With the calls themselves and the nodes of bodies. It stops rising at `maxCounted`.
    std::uint64_t nodes = 0;
    /// A function among those called that comes to call itself, if there is one. Such a call counts as one node.
    GraphId recursive;

    static constexpr std::uint64_t maxCounted = 1'000'000'000'000'000;
};

/// It looks at each function once.
CallExpansion expansionOf(const Model& model, std::span<const NodeId> nodes);
/// The nodes that a runtime holds for the model, or those that the model has if they are more.
std::uint64_t expandedNodeCount(const Model& model);

/// Why Graft will not expand the calls among `nodes`, as a sentence. Empty if they come to at most `most` nodes.
std::string expansionRefusal(const Model& model, std::span<const NodeId> nodes, std::uint64_t most = limits::nodes);
/// Throws that refusal.
void requireBoundedCalls(const Model& model, std::span<const NodeId> nodes, std::uint64_t most = limits::nodes);

} // namespace graft
