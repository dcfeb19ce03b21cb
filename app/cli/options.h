#pragma once

// The options that several subcommands take alike.

#include "app/cli/terminal.h"
#include "core/judge/tolerance.h"
#include "core/runtime/runtime_options.h"
#include "core/samples/inputs.h"

#include <CLI/CLI.hpp>

namespace graft::cli {

CLI::App& addSubcommand(CLI::App& program, const std::string& name, const std::string& summary,
                        const std::string& examples);
void addModel(CLI::App& command, std::string& path);
/// An option that may be given several times, with one value each.
void addList(CLI::App& command, const std::string& name, std::vector<std::string>& list, const std::string& value,
             const std::string& help);
void addJson(CLI::App& command, bool& json);
void addDims(CLI::App& command, std::vector<std::string>& dims);
void addTolerances(CLI::App& command, ChosenTolerance& tolerance);

/// Where the inputs of a run come from.
class InputOptions {
public:
    void addTo(CLI::App& command);
    InputSpec specFor(const Model& model, const Terminal& terminal) const;

private:
    std::string m_inputSet;
    std::vector<std::string> m_inputFiles;
    std::vector<std::string> m_inputValues;
    std::vector<std::string> m_imageOptions;
    std::vector<std::string> m_dims;
    std::uint64_t m_seed = 0;
};

/// How the runtime is set up.
class RunnerOptions {
public:
    void addTo(CLI::App& command);
    void addMemoryTo(CLI::App& command);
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
    std::string m_engine;
    std::vector<std::string> m_engineNodes;
    /// In MB.
    std::optional<std::uint64_t> m_memory;
};

} // namespace graft::cli
