#include "core/edit/command_line.h"

#include "core/base/text.h"
#include "core/edit/wildcards.h"

namespace graft {
namespace {

void requireArgumentCount(const Command& command, std::size_t count) {
    const bool mayOmitLast = !command.parameters.empty() && command.parameters.back().isOptional;
    const bool hasTooFew = count + (mayOmitLast ? 1 : 0) < command.parameters.size();
    const bool hasTooMany = count > 0 && !command.parameterAt(count - 1);
    if (hasTooFew || hasTooMany)
        fail("{} was given {}. Usage: {}", command.name, counted(count, "argument"), command.usage());
}

/// Reads the option at `place`, as "--name", "--name=value" or "--name value". Returns the place of its last word.
std::size_t readOption(const Words& words, std::size_t place, CommandLine& line) {
    const Command& command = *line.command;
    const std::string& word = words[place];
    const std::size_t equals = word.find('=');
    const std::string name = lowerCase(word.substr(0, equals));
    const CommandOption* option = command.option(name);
    if (!option)
        fail("{} has no option {}. Usage: {}", command.name, name, command.usage());
    Words& values = line.options[name];
    if (option->isSwitch())
        return place;
    if (equals != std::string::npos) {
        values.push_back(word.substr(equals + 1));
        return place;
    }
    if (place + 1 == words.size())
        fail("{} needs a value. Usage: {}", name, command.usage());
    values.push_back(words[place + 1]);
    return place + 1;
}

/// It does not count the arguments.
CommandLine sortWords(const Words& words) {
    CommandLine line{&requireCommand(words.at(0))};
    bool optionsEnded = false;
    for (std::size_t place = 1; place < words.size(); ++place) {
        const std::string& word = words[place];
        if (optionsEnded || !word.starts_with("--"))
            line.arguments.push_back(word);
        else if (word == "--")
            optionsEnded = true;
        else
            place = readOption(words, place, line);
    }
    return line;
}

} // namespace

CommandLine CommandLine::parse(const Words& words) {
    CommandLine line = sortWords(words);
    requireArgumentCount(*line.command, line.arguments.size());
    return line;
}

Words CommandLine::words() const {
    Words flat;
    for (const auto& [name, values] : options) {
        if (values.empty())
            flat.push_back(name);
        for (const std::string& value : values)
            flat.append_range(Words{name, value});
    }
    return joinCommand(command->name, arguments, flat);
}

void CommandLine::forEachWord(const std::function<void(const Parameter&, std::string&)>& visit) {
    for (std::size_t place = 0; place < arguments.size(); ++place)
        visit(*command->parameterAt(place), arguments[place]);
    for (const CommandOption& option : command->options) {
        const auto given = options.find(option.name);
        if (given == options.end())
            continue;
        for (std::string& value : given->second)
            visit(option.value, value);
    }
}

Words withPaths(const Words& words, const std::function<std::filesystem::path(const std::filesystem::path&)>& change) {
    if (words.empty())
        return words;
    CommandLine line = CommandLine::parse(words);
    bool changed = false;
    line.forEachWord([&](const Parameter& parameter, std::string& word) {
        const std::string before = word;
        if (parameter.isFile())
            word = change(word).string();
        else if (parameter.type == Parameter::Type::Command)
            word = joinWords(withPaths(splitWords(word), change));
        changed = changed || word != before;
    });
    return changed ? line.words() : words;
}

Outputs outputsAfter(const Words& words) {
    if (words.empty())
        return Outputs::MayChange;
    CommandLine line = CommandLine::parse(words);
    if (line.options.contains("--force"))
        return Outputs::New;
    Outputs promise = line.command->outputs;
    line.forEachWord([&promise](const Parameter& parameter, const std::string& word) {
        if (parameter.type == Parameter::Type::Command)
            promise = outputsAfter(splitWords(word));
    });
    return promise;
}

CommandReport runCommand(const Words& words, const MeasuringRewrite& work) {
    if (words.empty())
        return {};
    CommandLine line = CommandLine::parse(words);
    line.forEachWord([](const Parameter& parameter, const std::string& word) { parameter.check(word); });
    // The report starts empty, also where one command runs another.
    const Rewrite fresh{work.transaction, work.model, work.shapes, work.progress};
    Invocation call{{fresh, work.runtimes, work.trialInputs}, {}, std::move(line.arguments), std::move(line.options)};
    if (call.has(graphOption().name))
        call.graph = findGraph(call.model, call.option(graphOption().name));
    expandWildcards(*line.command, call);
    line.command->effect(call);
    return std::move(call.report);
}

const Parameter* nextParameter(const Words& words) {
    const Command* command = words.empty() ? nullptr : findCommand(words.front());
    if (!command)
        return nullptr;
    const CommandOption* option = command->option(lowerCase(words.back()));
    if (option && !option->isSwitch())
        return &option->value;
    try {
        return command->parameterAt(sortWords(words).arguments.size());
    } catch (const Error&) {
        return nullptr; // An option is misspelt, so nothing can be said of what follows.
    }
}

} // namespace graft
