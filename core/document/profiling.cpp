#include "core/document/profiling.h"

namespace graft {

ProfileOptions Profiling::options() const {
    const RunSettings& settings = m_setup.settings();
    ProfileOptions options{m_setup.inputSpec(), settings.runtime, settings.warmUp, settings.repeats};
    options.runtime.optimisation = settings.profileLevel;
    return options;
}

void Profiling::noteFailure(const std::exception& error) {
    m_failure = dynamic_cast<const Cancelled*>(&error) ? "" : error.what();
    Q_EMIT changed();
}

void Profiling::checkBaseline() {
    m_baselineRefusal.clear();
    try {
        if (m_baseline)
            requireComparable(*m_profile, *m_baseline);
    } catch (const Error& error) {
        m_baselineRefusal = error.what();
    }
}

void Profiling::launch(ProfileRequest request, std::optional<Peaks> knownPeaks) {
    m_failure.clear();
    const auto work = [request = std::move(request), knownPeaks,
                       runtimes = m_document.runtimes()](const Progress& progress) {
        Profile profile = runJob(request, JobContext::with(runtimes, progress)).profile;
        if (knownPeaks)
            profile.peaks = knownPeaks;
        return share(std::move(profile));
    };
    m_job.start(
        work,
        [this, revision = m_document.editor().revision()](Shared<Profile> profile) {
            m_profile = std::move(profile);
            m_revision = revision;
            m_isKept = false;
            checkBaseline();
            Q_EMIT profiled();
            Q_EMIT changed();
        },
        [this](const std::exception& error) { noteFailure(error); });
    Q_EMIT started();
}

void Profiling::start() {
    ProfileOptions chosen = options();
    const auto machineOf = [](const RuntimeOptions& runtime) {
        return std::pair(runtime.threads, runtime.engine.kind == Engine::Kind::OneDnnBfloat16);
    };
    // The peaks are those of this machine's CPU, and say nothing of another provider.
    const bool isOnCpu = chosen.runtime.provider.empty();
    std::optional<Peaks> known;
    if (isOnCpu && m_profile && machineOf(m_profile->runtime) == machineOf(chosen.runtime))
        known = m_profile->peaks;
    chosen.measuresPeaks = isOnCpu && !known;
    launch({m_document.model(), chosen}, known);
}

void Profiling::import(const std::filesystem::path& path) {
    launch({.model = m_document.model(), .options = options(), .importedFile = path}, std::nullopt);
}

void Profiling::startSweep(const std::string& sizes) {
    m_failure.clear();
    m_job.start(
        [request = SweepRequest{m_document.model(), options(), sizes}, runtimes = m_document.runtimes()](
            const Progress& progress) { return share(runJob(request, JobContext::with(runtimes, progress)).sweep); },
        [this](Shared<SizeSweep> sweep) {
            m_sweep = std::move(sweep);
            Q_EMIT swept();
            Q_EMIT changed();
        },
        [this](const std::exception& error) { noteFailure(error); });
    Q_EMIT started();
}

void Profiling::keep() {
    m_baseline = share(baselineOf(*m_profile));
    m_baselineRefusal.clear();
    m_isKept = true;
    Q_EMIT changed();
}

void Profiling::clear() {
    m_job.abandon();
    m_profile = nullptr;
    m_sweep = nullptr;
    m_baseline = nullptr;
    m_baselineRefusal.clear();
    m_isKept = false;
    m_failure.clear();
    Q_EMIT changed();
}

} // namespace graft
