#include "core/document/profiling.h"

namespace graft {

ProfileOptions Profiling::options() const {
    const RunSettings& settings = m_run.settings();
    ProfileOptions options{m_run.inputSpec(), settings.runtime, settings.warmUp, settings.repeats};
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

void Profiling::launch(std::function<Profile(const Model&, const Progress&)> work) {
    m_failure.clear();
    m_job.start([work = std::move(work),
                 model = m_document.model()](const Progress& progress) { return share(work(model, progress)); },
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
    const std::optional<Peaks> known =
        m_profile && machineOf(m_profile->runtime) == machineOf(chosen.runtime) ? m_profile->peaks : std::nullopt;
    // The peaks are those of this machine's CPU.
    chosen.measuresPeaks = !known && chosen.runtime.provider.empty();
    launch([chosen, known](const Model& model, const Progress& progress) {
        Profile profile = profileModel(model, chosen, progress);
        if (known && chosen.runtime.provider.empty())
            profile.peaks = known;
        return profile;
    });
}

void Profiling::import(const std::filesystem::path& path) {
    launch([path, dims = m_run.inputSpec().dims](const Model& model, const Progress& progress) {
        return importProfile(model, path, dims, progress);
    });
}

void Profiling::startSweep(const std::string& sizes) {
    m_failure.clear();
    m_job.start(
        [sizes, chosen = options(), model = m_document.model()](const Progress& progress) {
            SizeSweep sweep = SizeSweep::parse(model, sizes);
            sweep.run(model, chosen, progress);
            return share(std::move(sweep));
        },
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
