#pragma once

#include "app/cli/options.h"
#include "core/runtime/runtime_options.h"

namespace graft::cli {

/// How the runtime is set up.
class RunnerOptions {
public:
    void addTo(CLI::App& command);
    /// Only those options that decide where nodes go.
    void addPlacingTo(CLI::App& command);
    void addMemoryTo(CLI::App& command);
    bool namesLevel() const { return !m_optimisation.empty(); }
    /// `usual` is the level of optimisation if the user names none.
    RuntimeOptions optionsFor(const Model& model,
                              RuntimeOptions::Optimisation usual = RuntimeOptions::Optimisation::Off) const;
    /// In bytes.
    std::uint64_t budget() const;

private:
    std::string m_optimisation;
    int m_threads = 0;
    std::vector<std::string> m_sessionOptions;
    std::string m_provider;
    std::vector<std::string> m_providerOptions;
    std::string m_engine;
    std::vector<std::string> m_engineNodes;
    /// In MB.
    std::optional<std::uint64_t> m_memory;
};

} // namespace graft::cli
