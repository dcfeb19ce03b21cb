#include "core/edit/command.h"

#include "core/base/text.h"

namespace graft {

std::string CommandOption::usage() const {
    return isSwitch() ? std::string(name) : formatted("{} {}", name, value.placeholder());
}

const CommandOption& graphOption() {
    static const CommandOption option{"--in", takes::graph(), "the body or function to work in"};
    return option;
}

std::string Command::usage() const {
    std::string text(name);
    for (const Parameter& parameter : parameters)
        text += " " + parameter.placeholder();
    for (const CommandOption& each : options)
        text += " [" + each.usage() + "]";
    return text;
}

const Parameter* Command::parameterAt(std::size_t place) const {
    if (place < parameters.size())
        return &parameters[place];
    return !parameters.empty() && parameters.back().repeats ? &parameters.back() : nullptr;
}

const CommandOption* Command::option(std::string_view optionName) const {
    if (optionName == graphOption().name)
        return &graphOption();
    const auto found = std::ranges::find(options, optionName, &CommandOption::name);
    return found == options.end() ? nullptr : &*found;
}

const std::vector<Command>& commandTable() {
    static const auto table = [] {
        std::vector<Command> all;
        for (const auto part :
             {nodeCommands, wireCommands, valueCommands, portCommands, simplifyCommands, cleanUpCommands, sizeCommands,
              fragmentCommands, patternCommands, textCommands, computingCommands, functionCommands, opsetCommands,
              precisionCommands, targetCommands, weightCommands, modelCommands})
            all.append_range(part());
        return all;
    }();
    return table;
}

const Command* findCommand(std::string_view name) {
    const auto found = std::ranges::find(commandTable(), lowerCase(name), &Command::name);
    return found == commandTable().end() ? nullptr : &*found;
}

const Command& requireCommand(const std::string& name) {
    if (const Command* command = findCommand(name))
        return *command;
    Suggestions nearest(name);
    for (const Command& candidate : commandTable())
        nearest.consider(candidate.name);
    fail("There is no command \"{}\".{}", name, nearest.sentence());
}

} // namespace graft
