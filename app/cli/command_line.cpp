#include "app/cli/command_line.h"

#include "app/cli/options.h"
#include "app/cli/subcommand.h"
#include "app/window_app.h"
#include "core/base/platform/console.h"
#include "core/base/platform/process.h"
#include "core/base/text.h"
#include "core/io/output_guard.h"
#include "core/io/text_lines.h"
#include "core/ops/declared_ops.h"
#include "core/ops/kept_declarations.h"

#include <QApplication>

namespace graft::cli {
namespace {

class Program {
public:
    Program() {
        m_parser.set_version_flag("--version", "Graft " GRAFT_VERSION);
        m_parser.add_option("MODEL", m_models, "Models to open in the window");
        addOpSources(m_parser);
        m_parser.require_subcommand(0, 1);
        m_parser.get_formatter()->enable_footer_formatting(false);
        m_parser.footer("Examples:\n  graft model.onnx\n  graft info model.onnx\n  graft help set-batch\n\n"
                        "Exit codes: 0 fine, 1 something was found, 2 the job could not be done.");
        for (const std::unique_ptr<Subcommand>& each : m_subcommands) {
            Subcommand& subcommand = *each;
            CLI::App& command = subcommand.addTo(m_parser);
            addOpSources(command);
            command.add_flag("-q,--quiet", m_isQuiet, "Show no progress and no notes");
            command.callback([this, &subcommand] { m_chosen = &subcommand; });
        }
    }

    int run(int argc, char** argv) {
        try {
            m_parser.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return m_parser.exit(error) == 0 ? Fine : Failed;
        }
        if (!m_models.empty())
            requireNoMistypedSubcommand(m_models.front());
        if (!m_chosen)
            return runWindow(argv, m_models, m_opFiles, m_pluginFiles, m_runtime);
        if (const auto versions = m_chosen->diffInWindow())
            return runWindow(argv, {versions->first}, m_opFiles, m_pluginFiles, m_runtime, versions->second);

        const std::stop_token stop = stopOnInterrupt();
        try {
            return runHeadless(argv, stop);
        } catch (const std::exception&) {
            // By now the work has unwound, and has removed what it had begun to write.
            if (stop.stop_requested())
                endAsInterrupted();
            throw;
        }
    }

private:
    void addOpSources(CLI::App& command) {
        addList(command, "--ops", m_opFiles, "DECLARATIONS", "A file that declares ops");
        addList(command, "--plugin", m_pluginFiles, "LIBRARY", "A custom-op library of ONNX Runtime");
        command.add_option("--runtime", m_runtime, "Another ONNX Runtime: its library, or a Python environment")
            ->type_name("PATH")
            ->check(notEmpty());
    }

    void requireNoMistypedSubcommand(const std::string& firstWord) const {
        if (m_chosen)
            fail("\"{}\" stands before the subcommand. Write the subcommand first.", firstWord);
        if (firstWord.find_first_of("./") == std::string::npos && !std::filesystem::exists(firstWord))
            fail("\"{}\" is neither a subcommand nor a file. See \"graft --help\".", firstWord);
    }

    ExitCode runHeadless(char** argv, const std::stop_token& stop) const {
        // Qt is shown only the program's name, so that it takes none of our arguments for its own.
        int count = 1;
        std::unique_ptr<QCoreApplication> application;
        if (m_chosen->showsWindow()) {
            if (!hasDisplay())
                fail("There is no display to open the window on.");
            application = std::make_unique<QApplication>(count, argv);
        } else if (m_chosen->paints()) {
            qputenv("QT_QPA_PLATFORM", "offscreen");
            application = std::make_unique<QGuiApplication>(count, argv);
        } else {
            application = std::make_unique<QCoreApplication>(count, argv);
        }
        useStandardNumbers();
        std::optional<OutputGuard> guard;
        if (!m_chosen->guardsItsWork())
            guard.emplace();
        for (const std::string& mistake : declareKeptOps())
            printMessage("warning: a kept op declaration is left out. " + mistake);
        std::ranges::for_each(m_opFiles, declareOpsFrom);
        Session session(stop, m_isQuiet);
        if (m_runtime)
            session.useRuntime(*m_runtime);
        for (const std::string& path : m_pluginFiles)
            session.loadPlugin(path);
        const ExitCode code = m_chosen->run(session);
        if (std::fflush(stdout) != 0)
            fail("Cannot write to standard output.");
        // Work that was stopped too late to notice must not let a script go on.
        Progress{stop}.check();
        return code;
    }

    CLI::App m_parser{"Graft: look at, edit and run ONNX models. With no subcommand it opens the window.", "graft"};
    std::vector<std::unique_ptr<Subcommand>> m_subcommands = makeSubcommands();
    Subcommand* m_chosen = nullptr;
    std::vector<std::string> m_models;
    std::vector<std::string> m_opFiles;
    std::vector<std::string> m_pluginFiles;
    std::optional<std::string> m_runtime;
    bool m_isQuiet = false;
};

} // namespace

int dispatch(int argc, char** argv) {
    try {
        return Program().run(argc, argv);
    } catch (const LineErrors& errors) {
        for (const std::string_view line : splitList(errors.what(), '\n'))
            printMessage(std::string(line));
    } catch (const std::bad_alloc&) {
        printMessage("There is not enough memory.");
    } catch (const std::exception& error) {
        printMessage(error.what());
    }
    return Failed;
}

} // namespace graft::cli
