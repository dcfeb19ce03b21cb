#pragma once

#include "ui/report/html_reports.h"

#include <CLI/CLI.hpp>

namespace graft::cli {

/// `--html`, which has a subcommand write its result as a page too.
class HtmlOption {
public:
    CLI::Option* addTo(CLI::App& command);

    bool isGiven() const { return !m_path.empty(); }
    const std::string& path() const { return m_path; }
    /// Throws if the page would replace a file that has been read. It is for before long work.
    void requireWritable() const;
    /// About the model at that path, and what it was compared with, if anything.
    ReportFile fileAbout(const std::filesystem::path& model, const std::string& rival = {}) const;

private:
    std::string m_path;
};

} // namespace graft::cli
