// Writes completion scripts from the parser's table of subcommands and the table of edit commands.

#include "app/cli/options.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/edit/command.h"

namespace graft::cli {
namespace {

/// Files are offered wherever no word fits. The holes are the subcommands, the edit commands, and a case for the
/// options of each subcommand.
constexpr std::string_view bashScript = R"(_graft() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words=
    local subcommands='{0}'
    local commands='{1}'
    if [ "$COMP_CWORD" = 1 ]; then
        words="$subcommands --help --version"
    elif [ "$previous" = -e ]; then
        word=${{word#[\'\"]}}
        words=$commands
    elif [ "$previous" = help ]; then
        words="$commands $subcommands"
    elif [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{2}
        esac
    fi
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _graft graft)";

constexpr std::string_view zshScript = R"(#compdef graft
_graft() {{
    local subcommands='{0}'
    local edits='{1}'
    local names=
    if (( CURRENT == 2 )); then
        compadd -- ${{=subcommands}} --help --version
        _files
    elif [[ $words[CURRENT-1] == -e ]]; then
        compadd -- ${{=edits}}
    elif [[ $words[CURRENT-1] == help ]]; then
        compadd -- ${{=edits}} ${{=subcommands}}
    elif [[ $PREFIX == -* ]]; then
        case $words[2] in
{2}
        esac
        compadd -- ${{=names}}
    else
        _files
    fi
}}
compdef _graft graft)";

std::string optionNames(const CLI::App& command) {
    std::vector<std::string> names;
    for (const CLI::Option* option : command.get_options()) {
        for (const std::string& letter : option->get_snames())
            names.push_back("-" + letter);
        for (const std::string& name : option->get_lnames())
            names.push_back("--" + name);
    }
    return joined(names, " ");
}

class CompletionSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        m_program = &program;
        CLI::App& command =
            addSubcommand(program, "completion", "Print the script that completes Graft's words in a shell",
                          "  source <(graft completion bash)");
        command.add_option("SHELL", m_shell, "The shell")
            ->required()
            ->type_name("")
            ->transform(CLI::IsMember({"bash", "zsh"}, CLI::ignore_case));
        return command;
    }

    ExitCode run(Session& /*session*/) override {
        const bool isBash = m_shell == "bash";
        std::vector<std::string> subcommands;
        std::vector<std::string> cases;
        for (const CLI::App* each : m_program->get_subcommands({})) {
            subcommands.push_back(each->get_name());
            cases.push_back(
                formatted("        {}) {}='{}' ;;", each->get_name(), isBash ? "words" : "names", optionNames(*each)));
        }
        const std::string subcommandNames = joined(subcommands, " ");
        const std::string commandNames =
            joined(commandTable(), " ", [](const Command& each) { return std::string(each.name); });
        const std::string caseLines = joined(cases, "\n");
        printLines(std::vformat(isBash ? bashScript : zshScript,
                                std::make_format_args(subcommandNames, commandNames, caseLines)));
        return Fine;
    }

private:
    const CLI::App* m_program = nullptr;
    std::string m_shell;
};

} // namespace

std::unique_ptr<Subcommand> completionSubcommand() {
    return std::make_unique<CompletionSubcommand>();
}

} // namespace graft::cli
