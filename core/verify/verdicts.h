#pragma once

#include "core/check/problems.h"
#include "core/runtime/runtime.h"

namespace graft {

/// What ONNX's checker or ONNX Runtime itself says of a model.
struct Verdict {
    /// None if it was not or could not be asked.
    std::optional<bool> accepts;
    std::string reason;
    /// If the reason names one.
    NodeId node;
};

struct Verdicts {
    Verdict checker;
    Verdict runtime;

    std::string checkerText() const;
    std::string runtimeText() const;
};

/// Both take seconds on a larger model, so there they wait to be asked for. A function counts once for each call.
constexpr std::size_t maxNodesJudgedUnasked = 20'000;

/// Whether loading the whole model into the runtime takes long.
bool isLargeModel(const Model& model, std::uint64_t weightBytes);

Verdicts askVerdicts(const Model& model, const Shapes& shapes, Runtime& runtime, const Progress& progress = {});
/// A refusal becomes a warning, unless an error explains it.
void addRefusals(const Verdicts& verdicts, Problems& problems);

} // namespace graft
