#include "core/runtime/runtime_options.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/runtime/provider_names.h"

namespace graft {
namespace {

void addAssignment(std::map<std::string, std::string>& entries, std::string_view kind, std::string_view assignment) {
    const std::size_t split = assignment.find('=');
    if (split == std::string_view::npos || trimmed(assignment.substr(0, split)).empty())
        fail("A {} option is KEY=VALUE, and \"{}\" is not.", kind, assignment);
    entries[std::string(trimmed(assignment.substr(0, split)))] = trimmed(assignment.substr(split + 1));
}

} // namespace

void Engine::setKind(std::string_view name) {
    const auto* found = std::ranges::find(names, lowerCase(trimmed(name)));
    if (found == names.end())
        fail("\"{}\" is no engine. There are: {}.", name, joined(names, ", "));
    kind = static_cast<Kind>(found - names.begin());
}

RuntimeOptions::Optimisation RuntimeOptions::levelNamed(std::string_view name) {
    const auto* found = std::ranges::find(optimisationNames, lowerCase(trimmed(name)));
    if (found == optimisationNames.end())
        fail("\"{}\" is no level of optimization. There are: {}.", name, joined(optimisationNames, ", "));
    return static_cast<Optimisation>(found - optimisationNames.begin());
}

void RuntimeOptions::addSessionOption(std::string_view assignment) {
    addAssignment(session, "session", assignment);
}

void RuntimeOptions::addProviderOption(std::string_view assignment) {
    addAssignment(providerOptions, "provider", assignment);
}

bool RuntimeOptions::usesProvider() const {
    return !isCpuProvider(provider);
}

} // namespace graft
