#include "core/edit/command.h"

#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/ops/catalogue.h"

namespace graft {
namespace {

constexpr CommandOption inOption{"--in", "GRAPH", "the body or function to work in"};

void parseArguments(const Command& command, const Words& words, Invocation& call) {
    bool optionsEnded = false;
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
        if (optionsEnded || !word->starts_with("--")) {
            call.arguments.push_back(*word);
            continue;
        }
        if (*word == "--") {
            optionsEnded = true;
            continue;
        }
        const std::size_t equals = word->find('=');
        const std::string name = lowerCase(word->substr(0, equals));
        const auto known = std::ranges::find(command.options, name, &CommandOption::name);
        if (known == command.options.end() && name != inOption.name)
            fail("{} has no option {}. Usage: {}", command.name, name, command.usage());
        Words& values = call.options[name];
        if (known != command.options.end() && known->value.empty())
            continue;
        if (equals == std::string::npos && word + 1 == words.end())
            fail("{} needs a value. Usage: {}", name, command.usage());
        values.push_back(equals == std::string::npos ? *++word : word->substr(equals + 1));
    }
    const bool takesMore = !command.parameters.empty() && command.parameters.back().ends_with("...");
    if (call.arguments.size() < command.parameters.size() ||
        (call.arguments.size() > command.parameters.size() && !takesMore))
        fail("{} was given {}. Usage: {}", command.name, counted(call.arguments.size(), "argument"), command.usage());
}

} // namespace

Words Invocation::all(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? Words() : found->second;
}

std::string Invocation::option(std::string_view name) const {
    const Words values = all(name);
    return values.empty() ? std::string() : values.back();
}

NodeId Invocation::node(std::string_view reference) const {
    return findNode(model, graph, reference);
}

ValueId Invocation::value(std::string_view reference) const {
    return findValue(model, graph, reference);
}

ValueId Invocation::value(std::string_view reference, GraphId viewer) const {
    return findValue(model, viewer, reference);
}

std::size_t Invocation::inputSlot(NodeId id, std::string_view reference) const {
    const Node& record = model.node(id);
    const Shared<OpDef> op = findOp(model, record);
    // One past the last input, so that a variadic or unknown op can grow.
    const std::size_t slots =
        std::max(record.inputs.size() + 1, op ? std::max(op->inputs.size() + 1, op->minInputs) : 0);
    Words labels;
    for (std::size_t slot = 0; slot < slots && (!op || op->input(slot) || slot < record.inputs.size()); ++slot)
        labels.push_back(inputLabel(op.get(), slot));
    if (const auto number = parseNumber<std::size_t>(reference); number && *number < labels.size())
        return *number;
    auto found = std::ranges::find(labels, reference);
    if (found == labels.end())
        found = std::ranges::find(labels, lowerCase(reference), lowerCase);
    if (found == labels.end())
        fail("{} has no input \"{}\". It has {}, which also go by their numbers from 0.", describe(model, id),
             reference, labels.empty() ? "none" : joined(labels, ", "));
    return static_cast<std::size_t>(found - labels.begin());
}

std::string Command::usage() const {
    std::string text(name);
    for (const std::string_view parameter : parameters)
        text += formatted(" {}", parameter);
    for (const CommandOption& option : options)
        text +=
            option.value.empty() ? formatted(" [{}]", option.name) : formatted(" [{} {}]", option.name, option.value);
    return text;
}

const std::vector<Command>& commandTable() {
    static const auto table = [] {
        std::vector<Command> all;
        for (const auto part : {nodeCommands, wireCommands, valueCommands, modelCommands, cleanUpCommands})
            all.append_range(part());
        return all;
    }();
    return table;
}

const Command* findCommand(std::string_view name) {
    const auto found = std::ranges::find(commandTable(), lowerCase(name), &Command::name);
    return found == commandTable().end() ? nullptr : &*found;
}

std::string commandHelp() {
    std::string text;
    for (const Command& command : commandTable()) {
        text += formatted("  {} {}\n      {}\n", command.name, joined(command.parameters, " "), command.summary);
        for (const CommandOption& option : command.options)
            text += formatted("      {:<18} {}\n", formatted("{} {}", option.name, option.value), option.help);
        text += formatted("      Example: {}\n", command.example);
    }
    return text;
}

CommandReport runCommand(const Words& words, Transaction& transaction, std::function<const Shapes&()> shapes) {
    if (words.empty())
        return {};
    const Command* command = findCommand(words.front());
    if (!command) {
        Suggestions nearest(words.front());
        for (const Command& candidate : commandTable())
            nearest.consider(candidate.name);
        fail("There is no command \"{}\".{}", words.front(), nearest.sentence());
    }
    Invocation call{transaction, transaction.model(), std::move(shapes)};
    parseArguments(*command, words, call);
    if (call.has(inOption.name))
        call.graph = findGraph(call.model, call.option(inOption.name));
    command->effect(call);
    return std::move(call.report);
}

Words commandWords(const Model& model, GraphId graph, std::string_view name, const Words& arguments,
                   const Words& options) {
    const bool shielded =
        std::ranges::any_of(arguments, [](const std::string& word) { return word.starts_with("--"); });
    Words words{std::string(name)};
    if (!shielded)
        words.append_range(arguments);
    words.append_range(options);
    if (graph != model.main())
        words.append_range(Words{std::string(inOption.name), graphPath(model, graph)});
    if (shielded) {
        words.emplace_back("--");
        words.append_range(arguments);
    }
    return words;
}

} // namespace graft
