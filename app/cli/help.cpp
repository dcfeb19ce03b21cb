#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/edit/command_help.h"

namespace graft::cli {
namespace {

void explain(const Command& command) {
    printLines(helpOfCommand(command));
    printLine("Example");
    printLine("  " + joinWords({"graft", "edit", "in.onnx", "-o", "out.onnx", "-e", std::string(command.example)}));
}

class HelpSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        m_program = &program;
        CLI::App& command =
            addSubcommand(program, "help", "Explain an edit command or a subcommand, or list the edit commands",
                          "  graft help set-batch\n  graft help");
        command.add_option("COMMAND", m_name, "Its name");
        return command;
    }

    ExitCode run(Session& /*session*/) override {
        if (m_name.empty())
            listCommands();
        else if (const CLI::App* subcommand = m_program->get_subcommand_no_throw(m_name))
            printLines(subcommand->help("graft"));
        else
            explain(requireCommand(m_name));
        return Fine;
    }

private:
    static void listCommands() {
        printLine("\"graft --help\" lists the subcommands. These are the commands of \"graft edit\", of recipes and of "
                  "the console:");
        Rows rows;
        for (const Command& command : commandTable())
            rows.emplace_back(command.name, command.summary);
        printTable(rows, "  ");
    }

    const CLI::App* m_program = nullptr;
    std::string m_name;
};

} // namespace

std::unique_ptr<Subcommand> helpSubcommand() {
    return std::make_unique<HelpSubcommand>();
}

} // namespace graft::cli
