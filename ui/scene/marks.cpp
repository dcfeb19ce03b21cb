#include "ui/scene/marks.h"

#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"

namespace graft {

Marks Marks::ofProblems(const Model& model, const std::vector<Problem>& problems, const Lens& lens) {
    Marks marks;
    for (const Problem& problem : problems) {
        const auto mark = [&](BoxKey key, const char* prefix) {
            constexpr qsizetype maxMessages = 5;
            if (const GroupId group = lens.grouping().groupOf(key.node());
                key.node() && lens.boxOf(key.node()) != key) {
                key = lens.boxOf(group);
                prefix = "Inside: ";
            }
            Badge& badge = marks.badges[key];
            badge.isError = badge.isError || problem.isError();
            if (badge.messages.size() < maxMessages)
                badge.messages.append(prefix + toDisplayText(problem.message));
        };
        if (problem.value)
            mark(BoxKey::source(problem.value), "");
        if (!model.has(problem.node))
            continue;
        const Node& node = model.node(problem.node);
        mark(BoxKey::of(problem.node), "");
        // A Constant is drawn inside its users.
        if (node.is("Constant") && !node.outputs.empty())
            for (const Use& use : model.uses(node.outputs.front()))
                mark(BoxKey::of(use.node), "In a constant: ");
        for (NodeId owner = model.graph(node.graph).owner; owner; owner = model.graph(model.node(owner).graph).owner)
            mark(BoxKey::of(owner), "Inside: ");
    }
    marks.badges.erase(BoxKey());
    return marks;
}

Marks Marks::forPicture(const Scene& scene) const {
    std::unordered_map<ValueId, Range> ranges;
    for (const auto& [key, box] : scene.boxes())
        for (const BoxPort& port : box.outputs)
            if (Range range = rangeOf ? rangeOf(port.value) : Range(); !range.text.isEmpty())
                ranges[port.value] = std::move(range);
    const auto storedRangeOf = [stored = share(std::move(ranges))](ValueId id) {
        return stored->contains(id) ? stored->at(id) : Range();
    };
    return {.badges = badges,
            .traced = traced,
            .rangeOf = storedRangeOf,
            .tints = tints ? share(tints->snapshot(scene)) : nullptr,
            .heatScale = heatScale};
}

std::unordered_set<BoxKey> tracedBoxes(const Model& model, const Lens& lens, std::vector<NodeId> start, ValueId value,
                                       bool upstream) {
    std::unordered_set<BoxKey> boxes{BoxKey::source(value), BoxKey::sink(value), lens.boxOf(model.producer(value))};
    Table<NodeId, bool> seen;
    while (!start.empty()) {
        const NodeId id = start.back();
        start.pop_back();
        if (!model.has(id) || model.node(id).graph != lens.graph() || std::exchange(seen.edit(id), true))
            continue;
        boxes.insert(lens.boxOf(id));
        if (upstream) {
            for (const ValueId input : dependencies(model, id)) {
                if (!model.producer(input) || model.value(input).graph != lens.graph())
                    boxes.insert(BoxKey::source(input));
                start.push_back(model.producer(input));
            }
            continue;
        }
        for (const ValueId output : model.node(id).outputs) {
            if (!output)
                continue;
            if (!model.returnedBy(output).empty())
                boxes.insert(BoxKey::sink(output));
            start.append_range(usersInGraph(model, output));
        }
    }
    return boxes;
}

} // namespace graft
