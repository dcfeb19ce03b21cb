#include "core/edit/command.h"

#include "core/base/text.h"
#include "core/edit/wildcards.h"
#include "core/model/naming.h"
#include "core/ops/catalogue.h"

namespace graft {
namespace {

constexpr CommandOption inOption{"--in", "GRAPH", "the body or function to work in"};

void parseArguments(const Command& command, const Words& words, CommandLine& call) {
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
    const Placeholder last(command.parameters.empty() ? "" : command.parameters.back());
    if (call.arguments.size() + (last.optional ? 1 : 0) < command.parameters.size() ||
        (call.arguments.size() > command.parameters.size() && !last.repeats))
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

Words Invocation::list(std::string_view option) const {
    Words items;
    for (const std::string& text : all(option)) {
        if (!model.hasValueNamed(text) && !model.hasNodeNamed(text))
            items.append_range(splitList(text) | std::ranges::to<Words>());
        else
            items.push_back(text);
    }
    return items;
}

std::vector<NodeId> Invocation::selection(std::size_t first) const {
    std::vector<NodeId> nodes;
    for (const std::string& reference : arguments | std::views::drop(first)) {
        const NodeId id = nodes.emplace_back(node(reference));
        if (model.node(id).graph != model.node(nodes.front()).graph)
            fail("{} and {} lie in different graphs.", describe(model, nodes.front()), describe(model, id));
    }
    std::ranges::sort(nodes, {}, [this](NodeId id) { return model.node(id).order; });
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    return nodes;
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

ValueId Invocation::input(std::string_view reference) const {
    const ValueId id = value(reference);

    if (model.isInput(id) && model.value(id).isWeight())
        fail("The input \"{}\" has a default value. weight-to-input takes that away.", reference);
    if (!model.graph(model.main()).inputs.contains(id))
        fail("\"{}\" is not an input of the model, whose inputs are: {}.", reference,
             joined(requiredInputs(model) | std::views::take(20), ", ",
                    [this](ValueId each) { return model.value(each).name; }));
    return id;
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

Placeholder::Placeholder(std::string_view text) : optional(text.starts_with('[')) {
    name = optional ? text.substr(1, text.size() - 2) : text;
    repeats = name.ends_with("...");
    name.remove_suffix(repeats ? 3 : 0);
    static const std::map<std::string_view, Takes> kinds{
        {"", Takes::Switch},      {"NODE", Takes::Node},       {"VALUE", Takes::Value},   {"OLD", Takes::Value},
        {"SOURCE", Takes::Value}, {"INPUT", Takes::Input},     {"OUTPUT", Takes::Output}, {"WEIGHT", Takes::Weight},
        {"FILE", Takes::File},    {"OTHER.onnx", Takes::File}, {"OP", Takes::Op},         {"TYPE", Takes::Type},
        {"TEXT", Takes::Text}};
    if (const auto found = kinds.find(name); found != kinds.end())
        takes = found->second;
}

CommandLine CommandLine::parse(const Words& words) {
    CommandLine line{&requireCommand(words.at(0))};
    parseArguments(*line.command, words, line);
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

void CommandLine::forEachWord(const std::function<void(const Placeholder&, std::string&)>& visit) {
    for (std::size_t i = 0; i < arguments.size(); ++i)
        visit(Placeholder(command->parameters[std::min(i, command->parameters.size() - 1)]), arguments[i]);
    for (const CommandOption& option : command->options)
        if (const auto given = options.find(option.name); given != options.end())
            for (std::string& value : given->second)
                visit(Placeholder(option.value), value);
}

Words withPaths(const Words& words, const std::function<std::filesystem::path(const std::filesystem::path&)>& change) {
    if (words.empty())
        return words;
    CommandLine line = CommandLine::parse(words);
    bool changed = false;
    line.forEachWord([&](const Placeholder& placeholder, std::string& word) {
        const std::string before = word;
        if (placeholder.takes == Takes::File)
            word = change(word).string();
        else if (placeholder.name == "COMMAND")
            word = joinWords(withPaths(splitWords(word), change));
        changed = changed || word != before;
    });
    return changed ? line.words() : words;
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
        for (const auto part : {nodeCommands, wireCommands, valueCommands, portCommands, simplifyCommands,
                                cleanUpCommands, sizeCommands, fragmentCommands, patternCommands, textCommands,
                                functionCommands, opsetCommands, precisionCommands, weightCommands, modelCommands})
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

std::string commandHelp(const std::string& name) {
    std::string text;
    for (const Command& command : name.empty() ? std::span(commandTable()) : std::span(&requireCommand(name), 1)) {
        text += formatted("  {} {}\n      {}\n", command.name, joined(command.parameters, " "), command.summary);
        for (const CommandOption& option : command.options)
            text += formatted("      {:<18} {}\n", formatted("{} {}", option.name, option.value), option.help);
        text += formatted("      Example: {}\n", command.example);
    }
    return text;
}

Outputs outputsAfter(const Words& words) {
    if (words.empty())
        return Outputs::MayChange;
    const CommandLine line = CommandLine::parse(words);
    if (line.options.contains("--force"))
        return Outputs::New;
    return line.command->name == "for-each" ? outputsAfter(splitWords(line.arguments.front())) : line.command->outputs;
}

CommandReport runCommand(const Words& words, Transaction& transaction, std::function<const Shapes&()> shapes,
                         const Progress& progress, TrialInputSource trialInputs) {
    if (words.empty())
        return {};
    CommandLine line = CommandLine::parse(words);
    Invocation call{{transaction, transaction.model(), std::move(shapes), progress},
                    {},
                    std::move(line.arguments),
                    std::move(line.options),
                    std::move(trialInputs)};
    if (call.has(inOption.name))
        call.graph = findGraph(call.model, call.option(inOption.name));
    expandWildcards(*line.command, call);
    line.command->effect(call);
    return std::move(call.report);
}

} // namespace graft
