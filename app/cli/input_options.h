#pragma once

#include "app/cli/options.h"
#include "core/samples/inputs.h"

namespace graft::cli {

/// Where the inputs of a run come from.
class InputOptions {
public:
    void addTo(CLI::App& command);
    InputSpec specFor(const Model& model, const std::filesystem::path& modelPath, const Terminal& terminal) const;
    /// For another model that is given the same samples.
    Shared<Companions> companionsFor(const Model& model, const std::filesystem::path& modelPath) const;
    /// `--answer`, `--top` and `--labels`, for subcommands that tell what the outputs mean.
    void addAnswerOptionsTo(CLI::App& command);

private:
    std::string m_inputSet;
    std::vector<std::string> m_inputFiles;
    std::vector<std::string> m_inputValues;
    std::vector<std::string> m_imageOptions;
    std::vector<std::string> m_dims;
    std::uint64_t m_seed = 0;
    std::vector<std::string> m_texts;
    std::string m_companionFolder;
    std::vector<std::string> m_settings;
    std::string m_labels;
};

} // namespace graft::cli
