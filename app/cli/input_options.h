#pragma once

#include "app/cli/options.h"
#include "core/samples/inputs.h"

namespace graft::cli {

/// Where the inputs of a run come from.
class InputOptions {
public:
    void addTo(CLI::App& command);
    InputSpec specFor(const Model& model, const std::filesystem::path& modelPath, const Terminal& terminal) const;

private:
    std::string m_inputSet;
    std::vector<std::string> m_inputFiles;
    std::vector<std::string> m_inputValues;
    std::vector<std::string> m_imageOptions;
    std::vector<std::string> m_dims;
    std::uint64_t m_seed = 0;
};

} // namespace graft::cli
