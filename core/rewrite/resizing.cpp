#include "core/rewrite/resizing.h"

#include "core/rewrite/ports.h"

#include "core/infer/dim_formulas.h"
#include "core/infer/requirements.h"
#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/rewiring.h"
#include "core/rewrite/size_tracing.h"

namespace graft {
namespace {

struct Probes {
    DimValues oldSizes;
    std::map<std::string, Formula> newSizes;
    /// They are all for the batch.
    bool isBatch = true;
};

/// A size that is declared by a name may still have been hard-coded.
std::optional<std::int64_t> fixedSize(const Formula& size, std::span<const Requirement> requirements) {
    for (const Requirement& requirement : requirements)
        if (requirement.onlySize && !size.number() && requirement.symbols() == size.symbols())
            return size.valueAt([&requirement](const std::string&) { return requirement.onlySize; });
    return size.number();
}

/// Sizes that were equal and become equal share a probe, unless they are of one input.
Probes plantProbes(Model& model, const Shapes& shapes, const InputShapes& wanted, std::size_t batchAxis) {
    const std::vector<Requirement> requirements = findRequirements(model, shapes);
    Probes probes;
    std::map<std::tuple<std::int64_t, std::string, int>, std::string> names;
    Transaction transaction(model);
    for (const auto& [id, shape] : wanted) {
        const Formulas old = shapeOf(shapes.type(id)) ? readDims(*shapeOf(shapes.type(id))) : Formulas();
        const Formulas sizes = readDims(*shape);
        onnx::TensorShapeProto probed = *shape;
        std::map<std::pair<std::int64_t, std::string>, int> earlier;
        for (std::size_t axis = 0; axis < sizes.size() && sizes.size() == old.size(); ++axis) {
            const std::int64_t size = fixedSize(old[axis], requirements).value_or(0);
            if (size <= 0 || sizes[axis].is(size))
                continue;
            const std::string text = sizes[axis].text();
            const std::string name =
                names
                    .try_emplace({size, text, earlier[{size, text}]++},
                                 formatted("{}{}", axis == batchAxis ? batchProbe : "graft_size", names.size()))
                    .first->second;
            probed.mutable_dim(static_cast<int>(axis))->set_dim_param(name);
            probes.oldSizes[name] = size;
            probes.newSizes[name] = sizes[axis].number() ? sizes[axis] : Formula::symbol(name);
            probes.isBatch = probes.isBatch && name.starts_with(batchProbe);
        }
        declareInput(transaction, id,
                     [&probed](onnx::TypeProto& type) { *type.mutable_tensor_type()->mutable_shape() = probed; });
    }
    transaction.commit();
    return probes;
}

std::optional<Obstacle> findObstacle(Rewrite& work, const Model& before) {
    const Model& model = work.model;
    const Shapes shapes(model, {}, work.progress);
    // Functions come first, since a call only repeats what is wrong inside.
    std::vector<GraphId> graphs = model.graphs();
    std::ranges::stable_partition(graphs, [&model](GraphId id) { return outermostGraph(model, id) != model.main(); });
    for (const GraphId graph : graphs)
        for (const NodeId id : shapes.neverRuns(model, graph) ? std::span<const NodeId>() : model.nodes(graph))
            if (!shapes.fault(id).empty() && work.shapes().fault(id).empty())
                return Obstacle{id, std::string(shapes.fault(id))};
    const std::vector<Requirement> old = findRequirements(before, work.shapes());
    for (const Requirement& requirement : findRequirements(model, shapes))
        if (requirement.onlySize && !requirement.assumed &&
            !std::ranges::contains(old, requirement.text, &Requirement::text))
            return Obstacle{requirement.node, formatted("It runs only if {}.", requirement.text)};
    return std::nullopt;
}

} // namespace

std::optional<Obstacle> resizeInputs(Rewrite& work, const InputShapes& shapes, std::size_t batchAxis) {
    const Model before = work.model;
    for (const auto& [id, shape] : shapes)
        declareInput(work.transaction, id,
                     [&shape](onnx::TypeProto& type) { *type.mutable_tensor_type()->mutable_shape() = *shape; });
    Model probed = before;
    const Probes probes = plantProbes(probed, work.shapes(), shapes, batchAxis);
    if (probes.oldSizes.empty())
        return findObstacle(work, before);

    const SizeTracer tracer(std::move(probed), probes.oldSizes, work.progress);
    std::vector<ValueId> replaced;
    for (const Mend& mend : tracer.mends()) {
        replaced.push_back(work.model.node(mend.node).input(mend.slot));
        tracer.apply(work.transaction, mend, [&probes](const std::string& name) {
            return probes.newSizes.contains(name) ? probes.newSizes.at(name) : Formula::symbol(name);
        });
    }
    dropUnusedUpstream(work.transaction, replaced);
    if (!tracer.mends().empty())
        work.note("Mended {}{} {}.", counted(tracer.mends().size(), "hard-coded size"),
                  tracer.mends().size() > 1 ? ", the first at" : " at", describe(before, tracer.mends().front().node));
    if (before.has(tracer.batchPicker()))
        return Obstacle{tracer.batchPicker(), "It picks fixed places of the batch, so it would pass over samples."};
    if (!probes.isBatch)
        return findObstacle(work, before);
    for (const Port& output : before.graph(before.main()).outputs)
        if (const NodeId id = tracer.whereLost(output.value); before.has(id))
            work.note("The output \"{}\" has no batch axis: that is lost at {}.", before.value(output.value).name,
                      describe(before, id));
    return findObstacle(work, before);
}

} // namespace graft
