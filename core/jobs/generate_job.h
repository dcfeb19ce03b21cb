#pragma once

#include "core/generation/generator.h"
#include "core/jobs/job_context.h"

namespace graft {

/// Asks for the text that a decoder makes of a prompt, or of what its encoder reads.
struct GenerateRequest {
    Model model;
    /// The other parts of an encoder and its decoder are looked for beside it.
    std::filesystem::path path;
    RuntimeOptions options;
    GenerationOrder order;
    /// If set, the inputs of the pass at a breakpoint are written to this `.npz` file.
    std::filesystem::path passFile;
};

struct GenerateResult {
    Generation generation;

    QJsonObject toJson() const;
};

GenerateResult runJob(const GenerateRequest& request, const JobContext& context);

/// "20 tokens at 31.4 a second. The limit of tokens was reached."
std::string generationSummary(const Generation& generation);

} // namespace graft
