// Makes the tree of groups from scopes and repeats.

#include "core/base/format.h"
#include "core/groups/content_names.h"
#include "core/groups/draft_group.h"
#include "core/model/tensor_proto.h"
#include "core/ops/op_kind.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using namespace grouping;

/// A frame around fewer nodes is only clutter.
constexpr std::size_t smallestGroup = 4;

using Drafts = std::vector<Draft>;

std::size_t mixed(std::size_t hash, std::size_t part) {
    return (hash ^ part) * 1'099'511'628'211U + 1;
}

std::string_view stemOf(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

/// The first block of a stack often holds shape arithmetic that the others share, so only layers count.
bool areAlike(const Draft& a, const Draft& b) {
    return stemOf(a.name) == stemOf(b.name) && a.layersHash == b.layersHash &&
           (a.layersHash != 0 || a.opsHash == b.opsHash) && !b.userGroup && b.repeats == 0;
}

Draft runOf(std::span<Draft> blocks, int count) {
    Draft run =
        wrapped(formatted("{} … {}", blocks.front().name, blocks.back().name.substr(stemOf(blocks.back().name).size())),
                blocks);
    run.repeats = count;
    return run;
}

/// A few nodes between the blocks go into the run with them.
Drafts withRuns(Drafts members) {
    Drafts result;
    for (std::size_t first = 0; first < members.size();) {
        std::size_t end = first + 1;
        int count = 1;
        const bool isNumbered = !members[first].isNode() && !members[first].userGroup &&
                                stemOf(members[first].name) != members[first].name && members[first].repeats == 0;
        for (std::size_t next = end;
             isNumbered && next < members.size() && (next - end) * 4 <= members[first].nodeCount; ++next) {
            if (members[next].isNode())
                continue;
            if (!areAlike(members[first], members[next]))
                break;
            end = next + 1;
            ++count;
        }
        if (count > 1 && (count > 2 || end - first < members.size()))
            result.push_back(runOf(std::span(members).subspan(first, end - first), count));
        else
            result.append_range(std::span(members).subspan(first, end - first) | std::views::as_rvalue);
        first = end;
    }
    return result;
}

/// Hands each stretch of nodes that lies between groups to `change`.
Drafts withStretches(Drafts members, const std::function<Drafts(std::span<Draft>)>& change) {
    Drafts result;
    for (auto first = members.begin(); first != members.end();) {
        const auto end = std::find_if_not(first, members.end(), std::mem_fn(&Draft::isNode));
        if (end == first)
            result.push_back(std::move(*first++));
        else
            result.append_range(change({std::exchange(first, end), end}) | std::views::as_rvalue);
    }
    return result;
}

Drafts kept(std::span<Draft> members) {
    return members | std::views::as_rvalue | std::ranges::to<Drafts>();
}

} // namespace

class GroupBuilder {
public:
    GroupBuilder(const Model& model, GraphId graph, std::span<const UserGroup> userGroups, const Progress& progress)
        : m_model(model), m_flow(model, graph), m_scopes(model, m_flow, userGroups), m_progress(progress) {}

    void buildInto(Grouping& result, const Grouping::IdiomSource& idioms) {
        Drafts members = membersOf(std::views::iota(0, m_flow.size()) | std::ranges::to<std::vector>(), 1);
        Draft whole = wrapped({}, members);
        if (idioms)
            groupIdioms(whole, m_model, m_flow, idioms());
        settle(whole, {}, {}, result);
    }

private:
    Draft leaf(int position) const {
        const Node& node = m_model.node(m_flow.nodes[position]);
        Draft draft{.position = position, .opsHash = std::hash<std::string>()(node.opType())};
        if (opKind(node.opType()) > OpKind::Pooling)
            return draft;
        draft.layersHash = draft.opsHash;
        for (const ValueId input : node.inputs)
            if (input && m_model.value(input).initializer && m_model.value(input).initializer->dims_size() > 1)
                draft.layersHash =
                    std::ranges::fold_left(m_model.value(input).initializer->dims(), draft.layersHash, mixed);
        return draft;
    }

    /// Of nodes that share a scope at `depth - 1`.
    Drafts membersOf(const std::vector<int>& positions, int depth) {
        m_progress.check();
        const auto labels = positions |
                            std::views::transform([&](int position) { return m_scopes.enclosing(position, depth); }) |
                            std::ranges::to<std::vector>();
        Drafts members;
        for (const std::vector<int>& part : convexParts(m_flow, positions, labels)) {
            const int scope = m_scopes.enclosing(part.front(), depth);
            if (scope < 0) {
                members.push_back(leaf(part.front()));
                continue;
            }
            const Scopes::Scope& named = m_scopes.scopes[scope];
            Drafts inner = membersOf(part, depth + 1);
            if (!named.userGroup && inner.size() == 1 && !inner.front().isNode() && !inner.front().userGroup &&
                inner.front().repeats == 0) {
                // "layer1/layer1.0" says the same twice.
                if (!inner.front().name.starts_with(named.name))
                    inner.front().name = named.name + "/" + inner.front().name;
                members.push_back(std::move(inner.front()));
            } else if (!named.userGroup &&
                       (part.size() < smallestGroup || (inner.size() == 1 && !inner.front().isNode()))) {
                members.append_range(inner | std::views::as_rvalue);
            } else {
                members.push_back(wrappedScope(named, part, inner));
            }
        }
        return tidied(withRuns(std::move(members)));
    }

    Draft wrappedScope(const Scopes::Scope& scope, const std::vector<int>& positions, std::span<Draft> members) const {
        Draft group = wrapped(scope.name, members);
        group.userGroup = scope.userGroup;
        // PyTorch's dynamo exporter gives this scope to the nodes that lie in no module.
        if (!scope.userGroup && scope.name.starts_with("_empty_nn_module_stack")) {
            std::vector<NodeId> ids;
            ids.reserve(positions.size());
            for (const int position : positions)
                ids.push_back(m_flow.nodes[position]);
            group.keyName = std::exchange(group.name, contentName(m_model, ids));
        }
        return group;
    }

    Drafts tidied(Drafts members) {
        constexpr std::size_t longestNamedStretch = 300;
        members = withStretches(std::move(members), [this](std::span<Draft> nodes) {
            return m_scopes.areNamed && nodes.size() <= longestNamedStretch ? kept(nodes) : withRepeats(nodes, 3);
        });
        // Beside large groups, a long stretch of nodes would hide how the whole is built.
        constexpr std::size_t shortestStretch = 10;
        if (std::ranges::fold_left(members, std::size_t{0}, [](std::size_t sum, const Draft& member) {
                return sum + (member.isNode() ? 0 : member.nodeCount);
            }) > 100)
            members = withStretches(std::move(members), [this](std::span<Draft> nodes) {
                if (nodes.size() < shortestStretch)
                    return kept(nodes);
                Drafts one;
                one.push_back(wrappedStretch(nodes));
                return one;
            });
        return inChunks(std::move(members));
    }

    /// It is named for what it holds. Its key has its first and last op, which fewer edits change.
    Draft wrappedStretch(std::span<Draft> nodes) const {
        std::vector<NodeId> ids;
        for (const Draft& node : nodes)
            ids.push_back(m_flow.nodes[node.position]);
        Draft group = wrapped(contentName(m_model, ids), nodes);
        group.keyName = formatted("{} to {}", m_model.node(ids.front()).opType(), m_model.node(ids.back()).opType());
        return group;
    }

    /// What the repeats leave is searched again, for blocks of other lengths.
    Drafts withRepeats(std::span<Draft> nodes, int rounds) {
        const std::vector<Repeat> repeats =
            rounds == 0 ? std::vector<Repeat>()
                        : findRepeats(m_model, m_flow,
                                      nodes | std::views::transform(&Draft::position) | std::ranges::to<std::vector>());
        if (repeats.empty())
            return kept(nodes);
        Drafts result;
        std::size_t done = 0;
        for (const Repeat& repeat : repeats) {
            result.append_range(withRepeats(nodes.subspan(done, repeat.start - done), rounds - 1) |
                                std::views::as_rvalue);
            Drafts blocks;
            for (done = repeat.start; blocks.size() < repeat.count; done += repeat.length)
                blocks.push_back(wrapped(formatted("block {}", ++m_blocks), nodes.subspan(done, repeat.length)));
            Draft& run = result.emplace_back(runOf(blocks, static_cast<int>(repeat.count)));
            run.members = inChunks(std::move(run.members));
        }
        result.append_range(withRepeats(nodes.subspan(done), rounds - 1) | std::views::as_rvalue);
        return result;
    }

    /// So that no one group is too much to unfold or to list.
    static Drafts inChunks(Drafts members) {
        constexpr std::size_t maxMembers = 4000;
        constexpr std::size_t chunk = 1000;
        if (members.size() <= maxMembers)
            return members;
        Drafts chunks;
        for (std::size_t first = 0; first < members.size(); first += chunk)
            chunks.push_back(wrapped(formatted("part {}", chunks.size() + 1),
                                     std::span(members).subspan(first, std::min(chunk, members.size() - first))));
        return chunks;
    }

    /// A run is left out of its members' keys, so that these outlast an edit which breaks it.
    void settle(const Draft& draft, GroupId id, const std::string& path, Grouping& result) const {
        Group& group = result.m_groups[id];
        group.name = draft.name;
        group.nodeCount = draft.nodeCount;
        group.repeats = draft.repeats;
        group.userGroup = draft.userGroup;
        if (draft.idiom)
            group.idiom = {draft.idiom->kind, draft.idiom->details};
        std::unordered_map<std::string, int> seen;
        for (const Draft& member : draft.members) {
            if (member.isNode()) {
                group.members.push_back({.node = m_flow.nodes[member.position]});
                result.m_places.edit(group.members.back().node) = {id, true, true};
                continue;
            }
            const std::string& keyName = member.keyName.empty() ? member.name : member.keyName;
            const std::string stem = path.empty() ? keyName : formatted("{}/{}", path, keyName);
            std::string key;
            do {
                const int number = ++seen[stem];
                key = number == 1 ? stem : formatted("{} ({})", stem, number);
            } while (result.has(groupIdOf(key)));
            const GroupId inner = group.members.emplace_back(NodeId{}, groupIdOf(key)).group;
            result.m_groups[inner] = {.key = key, .parent = id};
            settle(member, inner, member.repeats > 0 || member.leavesKeysAlone ? path : key, result);
        }
    }

    const Model& m_model;
    Flow m_flow;
    Scopes m_scopes;
    const Progress& m_progress;
    int m_blocks = 0;
};

Grouping::Grouping(const Model& model, GraphId graph, std::span<const UserGroup> userGroups, const IdiomSource& idioms,
                   const Progress& progress) {
    GroupBuilder(model, graph, userGroups, progress).buildInto(*this, idioms);
}

} // namespace graft
