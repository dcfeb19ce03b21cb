#include "core/edit/command_help.h"

#include "core/base/text.h"

namespace graft {
namespace {

std::string_view promiseText(Outputs outputs) {
    switch (outputs) {
    case Outputs::Kept:
    case Outputs::KeptByClaim:
        return "It keeps the outputs, and that is verified.";
    case Outputs::KeptRounded:
        return "It keeps the outputs but for rounding, and that is verified.";
    case Outputs::KeptForEachSample:
        return "Each sample gets what it got, and that is verified.";
    case Outputs::KeptWhereInputsFit:
        return "The outputs are verified at the sizes that the model took before, and it is run at the new ones.";
    case Outputs::MayChange:
    case Outputs::New:
        break;
    }
    return {};
}

using HelpRows = std::vector<std::pair<std::string, std::string>>;

/// Empty if there are no rows.
std::string helpSection(std::string_view title, const HelpRows& rows) {
    std::size_t width = 0;
    for (const auto& [name, help] : rows)
        width = std::max(width, name.size());
    std::string text = rows.empty() ? "" : formatted("\n{}\n", title);
    for (const auto& [name, help] : rows)
        text += formatted("  {:<{}}  {}\n", name, width, help);
    return text;
}

} // namespace

std::string helpOfAllCommands() {
    std::string text;
    for (const Command& command : commandTable()) {
        const std::string arguments = joined(command.parameters, " ", std::mem_fn(&Parameter::placeholder));
        text += formatted("  {} {}\n      {}\n", command.name, arguments, command.summary);
        for (const CommandOption& option : command.options)
            text += formatted("      {:<18} {}\n", option.usage(), option.help);
        text += formatted("      Example: {}\n", command.example);
    }
    return text;
}

std::string helpOfCommand(const Command& command) {
    std::string text = formatted("Usage: {}\n\n{}\n", command.usage(), command.summary);
    if (const std::string_view promise = promiseText(command.outputs); !promise.empty())
        text += formatted("{}\n", promise);

    HelpRows arguments;
    for (const Parameter& parameter : command.parameters)
        if (!parameter.description().empty())
            arguments.emplace_back(parameter.name, parameter.description());
    HelpRows options;
    for (const CommandOption& option : command.options)
        options.emplace_back(option.usage(), option.help);
    options.emplace_back(graphOption().usage(), graphOption().help);
    return text + helpSection("Arguments", arguments) + helpSection("Options", options);
}

} // namespace graft
