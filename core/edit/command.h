#pragma once

#include "core/edit/words.h"
#include "core/infer/shapes.h"
#include "core/model/transaction.h"

#include <map>

namespace graft {

/// What a command has to tell beyond its change.
struct CommandReport {
    NodeId created;
    /// Side effects that the user did not ask for in so many words.
    std::vector<std::string> notes;
};

/// One run of a command: its arguments, and the transaction to work in.
struct Invocation {
    Transaction& transaction;
    const Model& model;
    /// Of the model as it was before the command.
    std::function<const Shapes&()> shapes;
    /// From `--in`; none if that was not given.
    GraphId graph;
    Words arguments;
    std::map<std::string, Words, std::less<>> options;
    CommandReport report;

    bool has(std::string_view option) const { return options.contains(option); }
    /// Each value given for the option.
    Words all(std::string_view option) const;
    /// The last value given, or nothing.
    std::string option(std::string_view name) const;
    NodeId node(std::string_view reference) const;
    ValueId value(std::string_view reference) const;
    /// As nodes of `viewer` see it.
    ValueId value(std::string_view reference, GraphId viewer) const;
    /// A number from 0, or the name that the op gives the input.
    std::size_t inputSlot(NodeId id, std::string_view reference) const;
};

struct CommandOption {
    std::string_view name;
    /// Empty for a switch.
    std::string_view value;
    std::string_view help;
};

/// An edit, defined once for the command line, recipes and the window.
struct Command {
    std::string_view name;
    /// The last one takes one or more words if it ends in "...".
    std::vector<std::string_view> parameters;
    std::string_view summary;
    std::string_view example;
    std::vector<CommandOption> options;
    void (*effect)(Invocation&) = nullptr;

    /// "remove NODE... [--bypass]".
    std::string usage() const;
};

const std::vector<Command>& commandTable();
/// Null if there is none.
const Command* findCommand(std::string_view name);
/// Every command with its usage, summary, options and example.
std::string commandHelp();

CommandReport runCommand(const Words& words, Transaction& transaction, std::function<const Shapes&()> shapes);

/// The words of a command on `graph`. Arguments that look like options are shielded.
Words commandWords(const Model& model, GraphId graph, std::string_view name, const Words& arguments,
                   const Words& options = {});

// The parts of the table.
std::vector<Command> nodeCommands();
std::vector<Command> wireCommands();
std::vector<Command> valueCommands();
std::vector<Command> modelCommands();
std::vector<Command> cleanUpCommands();

} // namespace graft
