#include "core/check/analysis.h"

#include "core/check/target.h"

namespace graft {

Problems findAllProblems(const Model& model, const Shapes& named, const Shapes& tried,
                         std::span<const Requirement> requirements, const Target* target, const Progress& progress) {
    Problems problems = findProblems(model, tried, progress);
    problems.append_range(checkRequirements(model, named, requirements, tried.dims()));
    if (target)
        problems.append_range(checkTarget(model, named, *target, tried.dims()));
    std::ranges::stable_partition(problems, &Problem::isError);
    return problems;
}

Analysis analyse(const Model& model, const Shapes& named, const Shapes& tried, const Target* target,
                 const Progress& progress) {
    std::vector<Requirement> requirements = findRequirements(model, named);
    return {findAllProblems(model, named, tried, requirements, target, progress), std::move(requirements),
            summarise(model), costsOf(model, tried, model.nodes(model.main()), progress)};
}

} // namespace graft
