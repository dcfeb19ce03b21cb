#include "app/cli/options.h"
#include "app/cli/subcommand.h"
#include "app/serve/server.h"

namespace graft::cli {
namespace {

class ServeSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "serve", "Hold a model for Python, and answer lines of JSON on standard input",
                          R"(  echo '{"id": 1, "do": "commands"}' | graft serve)");
        command.add_option("--files", m_options.files, "A private folder through which large tensors cross")
            ->type_name("DIR")
            ->check(CLI::ExistingDirectory.description(""));
        command.add_flag("--window", m_options.showsWindow, "Show the model in the window too");
        return command;
    }

    ExitCode run(Session& session) override { serve::serveUntilInputEnds(session, m_options); }

    bool paints() const override { return true; }
    bool showsWindow() const override { return m_options.showsWindow; }
    bool guardsItsWork() const override { return true; }

private:
    serve::ServerOptions m_options;
};

} // namespace

std::unique_ptr<Subcommand> serveSubcommand() {
    return std::make_unique<ServeSubcommand>();
}

} // namespace graft::cli
