#pragma once

#include "core/document/job_thread.h"
#include "core/document/run_setup.h"
#include "core/jobs/profile_job.h"
#include "core/profile/profile_rows.h"

namespace graft {

/// Profiles a document in the background, and keeps the last results.
class Profiling : public QObject {
    Q_OBJECT

public:
    Profiling(Document& document, const RunSetup& setup) : m_document(document), m_setup(setup) {}

    void start();
    /// Of a file of ONNX Runtime's profiler.
    void import(const std::filesystem::path& path);
    /// `sizes` is as for SizeSweep::parse.
    void startSweep(const std::string& sizes);
    /// Later profiles are set against the present one.
    void keep();
    void clear();
    JobThread& job() { return m_job; }

    // Each may be null.
    const Shared<Profile>& profile() const { return m_profile; }
    const Shared<SizeSweep>& sweep() const { return m_sweep; }
    /// Null too while the present profile is the one that was kept, or cannot be set against that.
    Shared<Baseline> baseline() const { return m_isKept || !m_baselineRefusal.empty() ? nullptr : m_baseline; }
    /// Why the present profile cannot be set against the kept one. Empty if it can, or none is kept.
    const std::string& baselineRefusal() const { return m_baselineRefusal; }
    bool isKept() const { return m_isKept; }
    const QString& failure() const { return m_failure; }
    bool isStale() const { return m_profile && m_revision != m_document.editor().revision(); }

Q_SIGNALS:
    void started();
    void profiled();
    void swept();
    /// After either of those, a failure, keep() or clear().
    void changed();

private:
    ProfileOptions options() const;
    /// `knownPeaks` go into the result, so that they need not be measured again.
    void launch(ProfileRequest request, std::optional<Peaks> knownPeaks);
    void checkBaseline();
    void noteFailure(const std::exception& error);

    Document& m_document;
    const RunSetup& m_setup;
    Shared<Profile> m_profile;
    Shared<SizeSweep> m_sweep;
    Shared<Baseline> m_baseline;
    std::string m_baselineRefusal;
    bool m_isKept = false;
    std::uint64_t m_revision = 0;
    QString m_failure;
    JobThread m_job;
};

} // namespace graft
