#pragma once

#include "core/edit/invocation.h"
#include "core/edit/parameter.h"
#include "core/idioms/idiom_kind.h"
#include "core/model/command_words.h"

namespace graft {

struct CommandOption {
    /// With its dashes.
    std::string_view name;
    /// Left empty, it makes the option a switch.
    Parameter value;
    std::string_view help;

    bool isSwitch() const { return value.type == Parameter::Type::Switch; }
    /// "--prefix P".
    std::string usage() const;
};

/// `--in`, which every command takes.
const CommandOption& graphOption();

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

/// An edit, defined once for the command line, recipes and the window. Its help, its menu item and its dialog follow
/// from this.
struct Command {
    std::string_view name;
    /// Only the last may repeat or be left out.
    std::vector<Parameter> parameters;
    /// Whole sentences.
    std::string_view summary;
    /// A line that uses the command.
    std::string_view example;
    std::vector<CommandOption> options;
    /// Makes the change in the invocation's transaction. If it throws, nothing is changed.
    void (*effect)(Invocation&) = nullptr;
    /// "Section/Item", with no mnemonic or dots. The sections are Nodes, Model, Inputs and outputs, Weights, Functions
    /// and Passes. Empty for a command that the window has a gesture for.
    std::string_view menu;
    /// The key that opens its dialog while the graph has the focus, if any.
    std::string_view key;
    Outputs outputs = Outputs::MayChange;
    /// It may read weights or files, or work on the whole model, so the window runs it in the background.
    bool isSlow = false;
    /// It concerns the whole model, so its dialog adds no `--in` for the graph in view.
    bool ignoresGraphInView = false;
    /// Its dialog offers to make the edit in every repeated block.
    bool suitsEveryBlock = false;
    /// For a command that is of use on some nodes only. The window offers it on those.
    bool (*suitsNode)(const Model&, NodeId) = nullptr;
    /// The same for the box of an idiom.
    bool (*suitsIdiom)(IdiomKind) = nullptr;

    /// "remove NODE... [--bypass]".
    std::string usage() const;
    /// That of the argument at this place. Null if the command takes no argument there.
    const Parameter* parameterAt(std::size_t place) const;
    /// By its name with the dashes, in lower case. It finds `--in` too. Null if there is none.
    const CommandOption* option(std::string_view optionName) const;
};

const std::vector<Command>& commandTable();
/// Null if there is none.
const Command* findCommand(std::string_view name);
/// Throws if there is none, and suggests the nearest names.
const Command& requireCommand(const std::string& name);

// The parts of the table, each in the file of its name.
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
std::vector<Command> computingCommands();
std::vector<Command> patternCommands();
std::vector<Command> opsetCommands();
std::vector<Command> precisionCommands();
std::vector<Command> simplifyCommands();
std::vector<Command> targetCommands();

} // namespace graft
