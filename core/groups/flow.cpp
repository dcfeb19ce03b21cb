#include "core/groups/flow.h"

#include "core/model/topology.h"

namespace graft::grouping {

Flow::Flow(const Model& model, GraphId graph) {
    const std::vector<NodeId> order = model.graph(graph).sorted ? model.nodes(graph) | std::ranges::to<std::vector>()
                                                                : topologicalOrder(model, graph).nodes;
    Table<NodeId, bool> waiting;
    const auto place = [&](NodeId last) {
        // Each node is met twice: to put its waiting feeders on the stack, and to take its place after them.
        for (std::vector<std::pair<NodeId, bool>> stack{{last, false}}; !stack.empty();) {
            const auto [id, isReady] = stack.back();
            stack.pop_back();
            if (!isReady)
                stack.emplace_back(id, true);
            std::vector<int> own;
            for (const ValueId value : dependencies(model, id) | std::views::reverse) {
                const NodeId feeder = model.producer(value);
                if (!isReady && waiting[feeder] && !numbers[feeder])
                    stack.emplace_back(feeder, false);
                else if (isReady && numbers[feeder] > 0)
                    own.push_back(numbers[feeder] - 1);
            }
            if (!isReady || numbers[id] > 0)
                continue;
            nodes.push_back(id);
            feeders.push_back(std::move(own));
            numbers.edit(id) = size();
        }
    };
    for (const NodeId id : order) {
        const Node& node = model.node(id);
        if (node.is("Constant"))
            continue;
        const bool isFixed = node.bodies.empty() && std::ranges::all_of(node.inputs, [&](ValueId input) {
                                 const NodeId feeder = model.producer(input);
                                 return !input || model.value(input).isWeight() ||
                                        (feeder && (waiting[feeder] || model.node(feeder).is("Constant")));
                             });
        if (isFixed)
            waiting.edit(id) = true;
        else
            place(id);
    }
    for (const NodeId id : order)
        if (waiting[id] && numbers[id] == 0)
            place(id);
}

} // namespace graft::grouping
