#pragma once

#include "app/cli/options.h"
#include "core/compare/sides.h"

namespace graft::cli {

/// The runtime and the provider whose results count as right.
class ReferenceOptions {
public:
    void addTo(CLI::App& command);
    ReferenceChoice choice() const;

private:
    std::optional<std::string> m_runtime;
    std::optional<std::string> m_provider;
    std::vector<std::string> m_providerOptions;
};

} // namespace graft::cli
