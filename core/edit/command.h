#pragma once

#include "core/base/words.h"
#include "core/model/command_words.h"
#include "core/surgery/rewrite.h"
#include "core/trial/trial_inputs.h"

#include <filesystem>
#include <map>

namespace graft {

/// One run of a command: its arguments, and the transaction to work in.
struct Invocation : Rewrite {
    /// From `--in`; none if that was not given.
    GraphId graph;
    Words arguments;
    std::map<std::string, Words, std::less<>> options;
    /// For a command that runs the model to measure it. May be empty.
    TrialInputSource trialInputs;

    bool has(std::string_view option) const { return options.contains(option); }
    /// Each value given for the option.
    Words all(std::string_view option) const;
    /// The last value given, or nothing.
    std::string option(std::string_view name) const;
    /// The items of each value given for the option, which are separated by commas unless the whole is a name.
    Words list(std::string_view option) const;
    /// From `--in`, else the main graph.
    GraphId graphOrMain() const { return graph ? graph : model.main(); }
    /// From `--in`, else all.
    std::vector<GraphId> graphs() const { return graph ? std::vector{graph} : model.graphs(); }
    /// Those that the arguments from `first` on name, each once, in file order. They must lie in one graph.
    std::vector<NodeId> selection(std::size_t first = 0) const;
    NodeId node(std::string_view reference) const;
    ValueId value(std::string_view reference) const;
    /// An input of the model that has no default.
    ValueId input(std::string_view reference) const;
    /// As nodes of `viewer` see it.
    ValueId value(std::string_view reference, GraphId viewer) const;
    /// A number from 0, or the name that the op gives the input.
    std::size_t inputSlot(NodeId id, std::string_view reference) const;
};

/// What a parameter or the value of an option stands for, which its placeholder tells.
enum class Takes : std::uint8_t {
    /// An empty placeholder.
    Switch,
    Word,
    /// NODE.
    Node,
    /// VALUE, OLD, SOURCE.
    Value,
    /// INPUT, OUTPUT and WEIGHT are values too.
    Input,
    Output,
    Weight,
    /// FILE, OTHER.onnx.
    File,
    /// OP.
    Op,
    /// TYPE: an element type.
    Type,
    /// TEXT: ONNX text, of many lines.
    Text,
};

/// `NODE` takes one word, `NODE...` one or more, and `[NODE]` or `[NODE...]` may be left out. An option with `...` may
/// be repeated.
struct Placeholder {
    explicit Placeholder(std::string_view text);

    std::string_view name;
    Takes takes = Takes::Word;
    bool repeats = false;
    bool optional = false;

    bool isValue() const { return takes >= Takes::Value && takes <= Takes::Weight; }
};

struct CommandOption {
    std::string_view name;
    /// A placeholder; empty for a switch.
    std::string_view value;
    std::string_view help;
};

/// What becomes of the model's outputs, which decides how an edit is verified.
enum class Outputs : std::uint8_t {
    /// It is up to the user whether they change.
    MayChange,
    /// Those that remain stay the same.
    Kept,
    /// The user says that they stay the same, so large inputs are tried too, which reach bounds that others do not.
    KeptByClaim,
    /// They stay the same but for the rounding of a narrower type.
    KeptRounded,
    /// Each sample of a batch gets what it got.
    KeptForEachSample,
    /// They stay the same for inputs that fit the model before and after, and it runs on the others.
    KeptWhereInputsFit,
    /// The model takes or gives something else, so it can only be seen to run.
    New,
};

inline bool keepsOutputs(Outputs outputs) {
    return outputs != Outputs::MayChange && outputs != Outputs::New;
}

/// An edit, defined once for the command line, recipes and the window.
struct Command {
    std::string_view name;
    /// Placeholders. Only the last may repeat or be left out.
    std::vector<std::string_view> parameters;
    std::string_view summary;
    std::string_view example;
    std::vector<CommandOption> options;
    void (*effect)(Invocation&) = nullptr;
    /// "Menu/Item", with no mnemonic or dots. Empty for a command that the window has a gesture for.
    std::string_view menu;
    Outputs outputs = Outputs::MayChange;
    /// It may read weights or files, or work on the whole model, so the window runs it in the background.
    bool isSlow = false;

    /// "remove NODE... [--bypass]".
    std::string usage() const;
};

/// The words of a command line, sorted out.
struct CommandLine {
    const Command* command = nullptr;
    Words arguments;
    /// With `--in`. A switch has no values.
    std::map<std::string, Words, std::less<>> options;

    /// Throws if there is no such command, or the words do not fit it.
    static CommandLine parse(const Words& words);
    Words words() const;
    /// Offers each argument and each value of an option to be changed.
    void forEachWord(const std::function<void(const Placeholder&, std::string&)>& visit);
};

/// The same words, but for the paths among them, also those in the command that `for-each` holds.
Words withPaths(const Words& words, const std::function<std::filesystem::path(const std::filesystem::path&)>& change);

const std::vector<Command>& commandTable();
/// Null if there is none.
const Command* findCommand(std::string_view name);
/// Throws if there is none, and suggests the nearest names.
const Command& requireCommand(const std::string& name);
/// The usage, summary, options and example of that command, or with no name of all.
std::string commandHelp(const std::string& name = {});

CommandReport runCommand(const Words& words, Transaction& transaction, std::function<const Shapes&()> shapes,
                         const Progress& progress = {}, TrialInputSource trialInputs = {});
/// What a command line promises. `--force` gives the promise up, and `for-each` has that of the command that it holds.
Outputs outputsAfter(const Words& words);

// The parts of the table.
std::vector<Command> nodeCommands();
std::vector<Command> wireCommands();
std::vector<Command> valueCommands();
std::vector<Command> modelCommands();
std::vector<Command> cleanUpCommands();
std::vector<Command> portCommands();
std::vector<Command> sizeCommands();
std::vector<Command> weightCommands();
std::vector<Command> fragmentCommands();
std::vector<Command> functionCommands();
std::vector<Command> textCommands();
std::vector<Command> patternCommands();
std::vector<Command> opsetCommands();
std::vector<Command> precisionCommands();
std::vector<Command> simplifyCommands();

} // namespace graft
