#include "core/jobs/profile_job.h"

#include "core/io/output_guard.h"
#include "core/io/pending_file.h"
#include "core/profile/profile_files.h"

namespace graft {

QJsonObject ProfileResult::toJson() const {
    QJsonObject object = profileJson(profile, baseline.get());
    if (slowdown) {
        const QJsonValue isWithin = slowdown->verdict == SlowdownCheck::Verdict::Within;
        object["slowdown"] = QJsonObject{{"share", slowdown->slowdown},
                                         {"limit", slowdown->limit},
                                         {"is_within", slowdown->isCertain() ? isWithin : QJsonValue()}};
    }
    return object;
}

ProfileResult runJob(const ProfileRequest& request, const JobContext& context) {
    const Model& model = request.model;
    const bool measures = request.importedFile.empty();
    ProfileResult result;
    if (!request.baselineFile.empty())
        result.baseline = share(readBaseline(request.baselineFile, model));

    // What would be refused after the measurement is refused before it.
    for (const std::filesystem::path& output : {request.traceFile, request.csvFile, request.optimisedModelFile})
        if (!output.empty() && !isStream(output))
            OutputGuard::requireNotRead(output);
    if (!request.optimisedModelFile.empty() && request.options.runtime.usesProvider())
        fail("The optimized model can be saved only on the CPU's provider.");
    if (result.baseline && measures)
        requireSameSizes(setupOfProfile(model, request.options), result.baseline->setup);

    const Progress progress = context.startStage("Profiling");
    if (measures)
        result.profile = profileModel(model, request.options, context.runtimes, progress);
    else
        result.profile =
            importProfile(model, request.importedFile, request.options.inputs.dims, *context.runtimes(), progress);
    if (result.baseline)
        requireComparable(result.profile, *result.baseline);
    if (result.baseline && request.maxSlowdown)
        result.slowdown = SlowdownCheck::of(result.profile, *result.baseline, *request.maxSlowdown);

    if (!request.traceFile.empty())
        writeFile(request.traceFile, profileTrace(result.profile));
    if (!request.csvFile.empty())
        writeFile(request.csvFile, profileCsv(result.profile, result.baseline.get()));
    if (!request.optimisedModelFile.empty())
        saveOptimised(result.profile, request.optimisedModelFile, context.startStage("Saving"));
    return result;
}

QJsonObject SweepResult::toJson() const {
    return {{"sweep", sweepJson(sweep)}};
}

SweepResult runJob(const SweepRequest& request, const JobContext& context) {
    SizeSweep sweep = SizeSweep::parse(request.model, request.sizes);
    sweep.run(request.model, request.options, context.runtimes, context.startStage("Profiling"));
    return {std::move(sweep)};
}

} // namespace graft
