#include "ui/scene/lens.h"

#include "core/base/side_work.h"
#include "core/idioms/idiom.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

Grouping groupingWithIdioms(const Model& model, const Shapes& shapes, GraphId graph, const ViewChoices& choices,
                            const Progress& progress) {
    const auto idioms =
        startBeside(model.nodes(graph).size(), [&] { return findIdioms(model, shapes, graph, progress); }).share();
    return {model, graph, choices.userGroups, [&idioms] { return std::span(idioms.get()); }, progress};
}

} // namespace

std::string_view bundleName(std::string_view valueName) {
    const std::string_view stem = valueName.substr(0, valueName.find_first_of("0123456789"));
    return stem.substr(0, stem.find_last_not_of("._/-:") + 1);
}

GroupId findBlock(const Grouping& grouping, const EnteredBlock& block) {
    if (block.key.empty())
        return {};
    if (grouping.has(groupIdOf(block.key)))
        return groupIdOf(block.key);
    std::optional<GroupId> around;
    for (const NodeId id : block.nodes)
        if (grouping.knows(id))
            around = grouping.common(around.value_or(grouping.groupOf(id)), grouping.groupOf(id));
    return around.value_or(GroupId{});
}

Lens::Lens(const Model& model, const Shapes& shapes, GraphId graph, const ViewChoices& choices,
           const Progress& progress)
    : m_graph(graph),
      m_grouping(groupingWithIdioms(model, shapes, graph, choices, progress)),
      m_isNeighbourhood(!choices.focus.empty()) {
    if (!m_isNeighbourhood)
        m_block = findBlock(m_grouping, choices.block);
    if (m_block ? choices.block.hidesShapeArithmetic : choices.hidesShapeArithmetic)
        hideShapeArithmetic(model, shapes);

    if (m_isNeighbourhood) {
        for (const NodeId id : choices.focus)
            m_inFocus.edit(id) = true;
    } else if (m_block) {
        for (const NodeId id : m_grouping.nodesIn(m_block))
            m_inFocus.edit(id) = true;
        for (const NodeId id : choices.block.addedNodes) {
            m_inFocus.edit(id) = true;
            m_hidden.edit(id) = false;
        }
        chooseFolded(choices);
        chooseStubsOfBlock(model);
    } else {
        chooseFolded(choices);
        chooseStubs(model);
        bundleInterface(model);
    }
}

bool Lens::isInBlock(GroupId id) const {
    return !m_block || (id != m_block && m_grouping.common(id, m_block) == m_block);
}

/// Folded, a model is often one box. So the largest groups open for as long as the picture stays small.
std::unordered_set<GroupId> Lens::largestGroups() const {
    constexpr std::size_t boxesAtFirst = 24;
    const Group& whole = m_grouping.group({});
    std::unordered_set<GroupId> opened;
    std::multimap<std::size_t, GroupId, std::greater<>> candidates{{whole.nodeCount, GroupId{}}};
    for (std::size_t boxes = 1; !candidates.empty();) {
        const GroupId id = candidates.extract(candidates.begin()).mapped();
        const Group& group = m_grouping.group(id);
        const bool isMost = group.nodeCount * 2 > whole.nodeCount;
        if (id && (group.repeats > 0 || group.userGroup || group.idiom || group.nodeCount * 5 < whole.nodeCount ||
                   boxes + group.members.size() > boxesAtFirst * (isMost && boxes < 6 ? 3 : 1)))
            continue;
        opened.insert(id);
        boxes += group.members.size() - 1;
        for (const Member& member : group.members)
            if (member.group)
                candidates.emplace(m_grouping.group(member.group).nodeCount, member.group);
    }
    return opened;
}

void Lens::chooseFolded(const ViewChoices& choices) {
    constexpr std::size_t largestUnfolded = 150;
    const bool isLarge = m_grouping.group(m_block).nodeCount > largestUnfolded;
    const bool foldsAll = choices.allFolded.value_or(isLarge);
    const std::unordered_set<GroupId> opened = foldsAll && !m_block ? largestGroups() : std::unordered_set<GroupId>();
    for (const GroupId id : m_grouping.inOrder()) {
        if (!isInBlock(id))
            continue;
        const Group& group = m_grouping.group(id);
        bool isFolded = foldsAll && !opened.contains(id);
        // An idiom reads best as one box, in a small model too.
        if (group.idiom)
            isFolded = choices.allFolded.value_or(true);
        if (const auto chosen = choices.folded.find(group.key); chosen != choices.folded.end())
            isFolded = chosen->second;
        if (!isFolded)
            continue;
        m_folded.insert(id);
        if (boxOf(id).group() == id)
            for (const NodeId node : m_grouping.nodesIn(id))
                m_foldedInto.edit(node) = id;
    }
}

void Lens::hideShapeArithmetic(const Model& model, const Shapes& shapes) {
    for (const NodeId id : m_grouping.nodesIn({})) {
        const Node& node = model.node(id);
        const bool readsShape = node.is("Shape") || node.is("Size");
        const bool readsSizes = node.bodies.empty() && std::ranges::all_of(node.inputs, [&](ValueId input) {
                                    return !input || m_hidden[model.producer(input)] || isConstant(model, input);
                                });
        m_hidden.edit(id) = (readsShape || readsSizes) && std::ranges::all_of(node.outputs, [&](ValueId output) {
                                return output && shapes.fact(output) && followedDims(*shapes.type(output)) &&
                                       !model.uses(output).empty() && model.returnedBy(output).empty();
                            });
    }
}

void Lens::chooseStubs(const Model& model) {
    constexpr std::size_t minFrames = 6;
    if (m_grouping.groups().size() <= minFrames)
        return;
    for (const ValueId id : model.values()) {
        if (model.uses(id).size() < minFrames || !model.isDefined(id) || isConstant(model, id) ||
            m_hidden[model.producer(id)])
            continue;
        std::set<GroupId> frames;
        for (const Use& use : model.uses(id))
            if (const BoxKey user = boxOf(ancestorIn(model, use.node, m_graph)); user && frames.size() < minFrames)
                frames.insert(frameOf(user));
        m_stubs.edit(id) = frames.size() >= minFrames;
    }
}

/// What every block reads, such as a mask, goes by name, and so does a cache. The wires that are left show how the data
/// flows.
void Lens::chooseStubsOfBlock(const Model& model) {
    constexpr std::size_t minGroups = 4;
    constexpr std::size_t mostInputsWithoutCache = 8;
    const bool hasCache = model.graph(m_graph).inputs.size() > mostInputsWithoutCache;
    for (const NodeId id : m_grouping.nodesIn(m_block)) {
        for (const ValueId input : model.node(id).inputs) {
            if (!input || m_inFocus[model.producer(input)] || isConstant(model, input) ||
                m_hidden[model.producer(input)])
                continue;
            std::set<GroupId> others;
            for (const Use& use : model.uses(input))
                if (!m_inFocus[use.node] && !m_hidden[use.node] && others.size() < minGroups)
                    others.insert(m_grouping.groupOf(use.node));
            m_stubs.edit(input) = others.size() >= minGroups || (hasCache && model.isInput(input));
        }
        const auto isInside = [this](const Use& use) { return m_inFocus[use.node] || m_hidden[use.node]; };
        for (const ValueId output : model.node(id).outputs) {
            const bool isCacheOutput = hasCache && output && !model.returnedBy(output).empty();
            if (isCacheOutput && boxOf(id).node() && !model.uses(output).empty() &&
                std::ranges::all_of(model.uses(output), isInside))
                m_outputsByName.insert(output);
        }
    }
}

void Lens::bundleInterface(const Model& model) {
    constexpr std::size_t minAlike = 8;
    std::map<std::string_view, std::size_t> alike;
    const Graph& graph = model.graph(m_graph);
    const std::array ports{graph.inputs, graph.outputs};
    for (const Port& port : ports | std::views::join)
        alike[bundleName(model.value(port.value).name)] += model.value(port.value).isWeight() ? 0 : 1;
    for (const Port& port : ports | std::views::join) {
        const ValueId id = port.value;
        const std::span<const Use> uses = model.uses(id);
        // A node that reads only its shape names it in a row, wherever it stands.
        const auto readsData = [&](const Use& use) {
            return !m_hidden[use.node] && !model.node(use.node).isOneOf("Shape Size");
        };
        NodeId first = model.producer(id);
        if (const auto reader = std::ranges::find_if(uses, readsData); !first && reader != uses.end())
            first = reader->node;
        const GroupId group = m_foldedInto[first];
        if (group && alike[bundleName(model.value(id).name)] >= minAlike && !model.value(id).isWeight() &&
            model.isInput(id) == model.returnedBy(id).empty() &&
            std::ranges::all_of(uses,
                                [&](const Use& use) { return m_foldedInto[use.node] == group || !readsData(use); }) &&
            !std::exchange(m_bundled.edit(id), true))
            m_bundles[group].push_back(id);
    }
}

std::span<const ValueId> Lens::bundledIn(GroupId id) const {
    const auto found = m_bundles.find(id);
    return found == m_bundles.end() ? std::span<const ValueId>() : found->second;
}

BoxKey Lens::boxOf(NodeId id) const {
    if (m_hidden[id] || !isInFocus(id))
        return {};
    return m_foldedInto[id] ? BoxKey::of(m_foldedInto[id]) : BoxKey::of(id);
}

BoxKey Lens::boxOf(GroupId id) const {
    if (m_isNeighbourhood || !m_grouping.has(id) || !isInBlock(id))
        return {};
    GroupId outermost = id;
    for (; id; id = m_grouping.group(id).parent)
        outermost = isFolded(id) ? id : outermost;
    return BoxKey::of(outermost);
}

GroupId Lens::frameOf(BoxKey key) const {
    if (m_isNeighbourhood)
        return {};
    const GroupId around = key.group() ? m_grouping.group(key.group()).parent : m_grouping.groupOf(key.node());
    return isInBlock(around) ? around : GroupId{};
}

void Lens::adopt(const Model& model, NodeId id) {
    std::vector<NodeId> neighbours;
    for (const ValueId value : dependencies(model, id))
        neighbours.push_back(model.producer(value));
    for (const ValueId output : model.node(id).outputs)
        neighbours.append_range(output ? usersInGraph(model, output) : std::vector<NodeId>());
    std::erase_if(neighbours, [this](NodeId other) { return !m_grouping.knows(other) || !boxOf(other); });
    std::optional<GroupId> frame;
    for (const NodeId other : neighbours)
        frame = m_grouping.common(frame.value_or(frameOf(boxOf(other))), frameOf(boxOf(other)));
    m_grouping.adopt(id, frame.value_or(GroupId{}), neighbours.empty() ? NodeId{} : neighbours.front());
    m_inFocus.edit(id) = true;
}

bool Lens::touchesIdiom(const Model& model, const ChangeSet& changes) const {
    const auto isInIdiom = [this](NodeId id) {
        for (GroupId group = m_grouping.groupOf(id); group; group = m_grouping.group(group).parent)
            if (m_grouping.group(group).idiom)
                return true;
        return false;
    };
    const auto feedsIdiom = [&](ValueId id) {
        return id && model.has(id) && isConstant(model, id) &&
               std::ranges::any_of(model.uses(id), isInIdiom, &Use::node);
    };
    for (const NodeId id : changes.nodes)
        if (isInIdiom(id) || (model.has(id) && feedsIdiom(model.node(id).output(0))))
            return true;
    return std::ranges::any_of(changes.values, feedsIdiom);
}

std::set<GroupId> Lens::follow(const Model& model, const ChangeSet& changes) {
    constexpr std::size_t maxPlaced = 12;
    std::size_t placed = 0;
    std::set<GroupId> changed;
    for (const NodeId id : changes.nodes) {
        const std::size_t before = m_grouping.group({}).nodeCount;
        const bool isNew = !m_grouping.knows(id);
        if (m_grouping.knows(id))
            m_grouping.setPresent(id, model.has(id));
        else if (model.has(id) && model.node(id).graph == m_graph && !model.node(id).is("Constant"))
            adopt(model, id);
        if (m_grouping.group({}).nodeCount == before)
            continue;
        const GroupId group = *changed.insert(m_grouping.groupOf(id)).first;
        placed += isNew ? 1 : 0;
        m_isOutgrown = m_isOutgrown || (group && m_grouping.group(group).nodeCount == 0);
    }
    for (const ValueId id : changes.relinked) {
        if (!m_bundled[id])
            continue;
        m_bundled.edit(id) = false;
        ++placed;
        for (auto& [group, values] : m_bundles)
            if (std::erase(values, id) > 0)
                changed.insert(group);
    }
    // The ports of a block follow from what lies outside it, and it is quick to lay out.
    m_isOutgrown = m_isOutgrown || m_block || placed > maxPlaced || touchesIdiom(model, changes);
    return changed;
}

} // namespace graft
