#include "app/cli/html_option.h"

#include "core/io/output_guard.h"
#include "core/io/pending_file.h"

namespace graft::cli {

CLI::Option* HtmlOption::addTo(CLI::App& command) {
    return command.add_option("--html", m_path, "Write the result as one page, with the graph in its colors")
        ->type_name("FILE");
}

void HtmlOption::requireWritable() const {
    if (isGiven() && !isStream(m_path))
        OutputGuard::requireNotRead(m_path);
}

ReportFile HtmlOption::fileAbout(const std::filesystem::path& model, const std::string& rival) const {
    return {m_path, model.filename().string() + (rival.empty() ? "" : " with " + rival)};
}

} // namespace graft::cli
