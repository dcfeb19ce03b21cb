#include "ui/scene/marks.h"

#include "core/model/tensor_proto.h"
#include "ui/look/display_text.h"

namespace graft {

Marks Marks::ofProblems(const Model& model, const std::vector<Problem>& problems) {
    Marks marks;
    for (const Problem& problem : problems) {
        const auto mark = [&](BoxKey key, const char* prefix) {
            constexpr qsizetype mostMessages = 5;
            Badge& badge = marks.badges[key];
            badge.isError = badge.isError || problem.isError();
            if (badge.messages.size() < mostMessages)
                badge.messages.append(prefix + shown(problem.message));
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
    return marks;
}

} // namespace graft
