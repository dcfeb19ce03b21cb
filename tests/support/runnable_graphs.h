#pragma once

#include "core/model/model.h"
#include "tests/support/graph_forms.h"

#include <set>
#include <string>
#include <vector>

namespace graft::testing {

/// A random net with one input "x" of shape B×C×H×W, which can be built at several sizes, as a framework exports one.
struct NetPlan {
    struct Step {
        /// With its alternatives chosen.
        std::string text;
        /// Picks `$z` among the maps that fit.
        int otherMap = 0;
    };

    int opset = 0;
    /// The oldest opset that has all its ops in the forms that it uses.
    int oldestOpset = 0;
    std::vector<Step> steps;

    /// Within a property. It has only steps that fit an input of each of those shapes, such as "1,4,H,W".
    static NetPlan pick(const std::vector<std::string>& shapes, const std::set<GraphForm::Trait>& traits);

    /// At one of the shapes that it was picked for.
    Model build(const std::string& shape) const;
};

/// Within a property: a number from 0 up to `end`, which is left out.
int pickBelow(int end);

} // namespace graft::testing
