#include "core/base/text.h"
#include "core/check/checks.h"
#include "core/infer/inferencer.h"
#include "core/infer/origins.h"
#include "core/model/command_words.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"

namespace graft {
namespace {

/// A search upstream for each side is worth its time only for as many faults as anyone reads.
constexpr std::size_t maxExplained = 40;

std::string whereFrom(const Model& model, const Shapes& shapes, NodeId id, std::span<const Side> sides) {
    return joined(sides, "", [&](const Side& side) {
        const Place place{model.node(id).input(side.slot), side.part, side.index};
        if (!place.value)
            return std::string();
        Origin origin = findOrigin(model, shapes, place, id);
        if (origin.node == id)
            origin.node = {};
        if (side.part == Side::Part::Shape)
            return formatted(" Its {} comes from {}.",
                             side.slot == 0 ? formatted("input, {},", textAt(shapes, place)) : "target",
                             describe(model, origin));
        return formatted(" {} comes from {}.", textAt(shapes, place), describe(model, origin));
    });
}

std::string inputTypes(const Model& model, const Shapes& shapes, NodeId id) {
    const Node& node = model.node(id);
    if (node.inputs.empty() || node.inputs.size() > 4)
        return {};
    return formatted(" It is given {}.", joined(node.inputs, " and ", [&shapes](ValueId input) {
                         return input ? typeText(shapes.type(input)) : "nothing";
                     }));
}

/// A whole number gives way to a float, then a constant to data, then the later input to the earlier.
Fix castFix(const Model& model, const Shapes& shapes, NodeId id, std::span<const Side> sides) {
    if (sides.size() != 2 || sides[0].part != Side::Part::Type)
        return {};
    ValueId kept = model.node(id).input(sides[0].slot);
    ValueId cast = model.node(id).input(sides[1].slot);
    const auto standing = [&](ValueId value) {
        return std::pair(elementType(elementTypeOf(shapes.type(value))).kind == ElementType::Kind::Float,
                         !isConstant(model, value));
    };
    if (standing(kept) < standing(cast))
        std::swap(kept, cast);
    const std::string type = typeName(shapes.type(kept));
    return {formatted("Cast \"{}\" to {}", model.value(cast).name, type), [id, cast, type](const Model& now) {
                return commandWords(
                    now, now.node(id).graph, "add", {"Cast"},
                    {"--after", valueReference(now, cast), "--before", nodeReference(now, id), "--attr", "to=" + type});
            }};
}

} // namespace

void explainFaults(const Model& model, const Shapes& shapes, Problems& problems, const Progress& progress) {
    std::size_t explained = 0;
    for (const GraphId graph : model.graphs()) {
        for (const NodeId id : model.nodes(graph)) {
            const NodeResult* result = shapes.result(id);
            if (!result || result->fault.empty())
                continue;
            progress.check();
            // A fault that every call has is told where it lies.
            if (result->call) {
                const NodeId inner = firstFault(model, calledFunction(model, model.node(id)), *result->call);
                if (inner && !shapes.fault(inner).empty())
                    continue;
            }
            // What a branch is given when it does not run is not meant for it.
            if (!result->cyclic && !result->breaksSignature && shapes.neverRuns(model, graph))
                continue;
            Problem& problem = problems.emplace_back(Problem::Severity::Error, id, ValueId{}, result->fault,
                                                     castFix(model, shapes, id, result->sides));
            if (!result->cyclic && shapes.neverRuns(model, graph)) {
                problem.severity = Problem::Severity::Warning;
                problem.message += " With these inputs its branch never runs.";
            } else if (!result->sides.empty() && explained < maxExplained) {
                ++explained;
                problem.message += whereFrom(model, shapes, id, result->sides);
            } else if (!result->cyclic && !result->breaksSignature) {
                problem.message += inputTypes(model, shapes, id);
            }
        }
    }
}

} // namespace graft
