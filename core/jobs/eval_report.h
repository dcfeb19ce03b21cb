#pragma once

#include "core/jobs/eval_job.h"

namespace graft {

/// One kind of figure that an evaluation can give.
struct FigureColumn {
    enum class Form : std::uint8_t { Share, Points, Number };

    const char* key;
    const char* title;
    const char* help;
    std::optional<Estimate> ModelScores::* figure;
    Form form;
    bool isAgainstFirst = false;

    /// "91.1 % (89.0 to 92.8)", or nothing.
    std::string textFor(const ModelScores& model) const;
};

/// Those that apply to some model of the result.
std::vector<FigureColumn> figureColumnsOf(const EvalResult& result);

/// "872 samples. 3 changed their answer."
std::string evalSummary(const EvalResult& result);

/// Throws if a threshold is on a figure that does not apply.
std::vector<std::string> failedGates(const EvalResult& result, const EvalGates& gates);

} // namespace graft
