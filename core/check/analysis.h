#pragma once

#include "core/check/problems.h"
#include "core/infer/costs.h"
#include "core/infer/requirements.h"
#include "core/infer/summary.h"

namespace graft {

struct Target;

/// All that is said of a model as a whole.
struct Analysis {
    Problems problems;
    std::vector<Requirement> requirements;
    Summary summary;
    Costs costs;
};

/// `named` are the shapes with no sizes tried, and `tried` those with, or the same. `target` may be null.
Analysis analyse(const Model& model, const Shapes& named, const Shapes& tried, const Target* target,
                 const Progress& progress = {});

/// Those of findProblems, checkRequirements and checkTarget.
Problems findAllProblems(const Model& model, const Shapes& named, const Shapes& tried,
                         std::span<const Requirement> requirements, const Target* target,
                         const Progress& progress = {});
/// Warnings of dynamic axes that only one size fits, and of what `dims` break.
Problems checkRequirements(const Model& model, const Shapes& named, std::span<const Requirement> requirements,
                           const DimValues& dims);

} // namespace graft
