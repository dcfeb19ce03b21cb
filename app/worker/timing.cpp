#include "app/worker/timing.h"

#include "app/worker/call.h"
#include "app/worker/runtime_library.h"
#include "app/worker/sessions.h"
#include "core/base/platform/process.h"

#include <QElapsedTimer>

namespace graft {
namespace {

double elapsedMs(const QElapsedTimer& timer) {
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

} // namespace

message::Timing timeModel(const message::Request::Time& task, const DatumCodec& codec) {
    message::Timing timing;
    // Starting the runtime is no part of loading a model.
    environment();
    QElapsedTimer timer;
    timer.start();
    Ort::Session session =
        loadSession(task.model(), {.use = SessionUse::Timed, .profilePrefix = task.profile_prefix()});
    timing.set_load_ms(elapsedMs(timer));

    const OrtCall call(task.call(), codec);
    for (int run = 0; run < task.warm_up(); ++run)
        call.runOn(session);

    QElapsedTimer allRuns;
    allRuns.start();
    const double waitedBefore = millisecondsWaitedForCores();
    double spentMs = 0;
    const auto needsAnotherRun = [&] {
        const int runs = timing.runs_ms_size();
        return runs < task.min_runs() || (runs < task.max_runs() && spentMs < 1000 * task.seconds());
    };
    while (needsAnotherRun()) {
        timer.start();
        // The outputs are freed after the time is taken.
        const std::vector<Ort::Value> outputs = call.runOn(session);
        const double runMs = elapsedMs(timer);
        timing.add_runs_ms(runMs);
        spentMs += runMs;
    }
    const double waitedMs = std::max(0.0, millisecondsWaitedForCores() - waitedBefore);
    timing.set_waiting(waitedMs / elapsedMs(allRuns));

    timing.set_runtime_version(Ort::GetVersionString());
    timing.set_peak_bytes(peakResidentBytes());
    if (!task.profile_prefix().empty())
        timing.set_events_file(session.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get());
    return timing;
}

} // namespace graft
