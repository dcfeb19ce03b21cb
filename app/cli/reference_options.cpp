#include "app/cli/reference_options.h"

namespace graft::cli {

void ReferenceOptions::addTo(CLI::App& command) {
    command
        .add_option("--reference-runtime", m_runtime, "The runtime of the side that counts as right, or \"builtin\"")
        ->type_name("PATH")
        ->check(notEmpty());
    command.add_option("--reference-provider", m_provider, "That side's provider; the CPU's by default")
        ->type_name("NAME");
    addList(command, "--reference-provider-option", m_providerOptions, "KEY=VALUE", "An option of that provider");
}

ReferenceChoice ReferenceOptions::choice() const {
    RuntimeOptions options{.provider = m_provider.value_or("")};
    if (!m_providerOptions.empty() && !options.usesProvider())
        fail("--reference-provider-option needs --reference-provider, with another one than the CPU's.");
    for (const std::string& assignment : m_providerOptions)
        options.addProviderOption(assignment);
    return {m_runtime.transform(RuntimeInstall::find), m_provider, options.providerOptions};
}

} // namespace graft::cli
