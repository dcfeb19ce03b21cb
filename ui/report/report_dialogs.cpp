#include "ui/report/report_dialogs.h"

#include "ui/commands/file_choice.h"
#include "ui/report/html_reports.h"

namespace graft {
namespace {

/// The path is empty if the user backed out.
ReportFile askForReportFile(Workspace& workspace, const char* ending, QWidget* parent) {
    const Document& document = workspace.document();
    const std::filesystem::path suggested = fileNamedAfter(workspace, document.path().stem().string(), ending);
    return {askForFile(parent, "Export a report", suggested, "HTML page (*.html)"),
            document.path().filename().string() + (document.isModified() ? " (edited)" : "")};
}

std::string rivalText(const Comparer::Request& request) {
    constexpr std::array rivals{
        "the original",       "", "its optimized form",           "its unquantized form", "oneDNN",
        "oneDNN in bfloat16", "", "itself on the chosen provider"};
    const bool hasFile = request.against == Comparer::Against::File || request.against == Comparer::Against::Recording;
    return hasFile ? request.file.filename().string() : rivals.at(std::to_underlying(request.against));
}

} // namespace

void exportProfileReport(Workspace& workspace, QWidget* parent) {
    const Shared<Profile> profile = workspace.profiling().profile();
    const Shared<Baseline> baseline = workspace.profiling().baseline();
    const ReportFile file = askForReportFile(workspace, ".profile.html", parent);
    if (file.path.empty())
        return;
    writeInBackground(workspace, [file, profile, baseline](const Progress& progress) {
        writeProfileReport(file, profile, baseline.get(), progress);
        return formatted("Exported {}.", file.path.filename().string());
    });
}

void exportQuantizeReport(Workspace& workspace, QWidget* parent) {
    const Shared<QuantizeFindings> findings = workspace.optimizing().findings();
    const std::size_t chosen = workspace.optimizing().chosen();
    const ReportFile file = askForReportFile(workspace, ".quantized.html", parent);
    if (file.path.empty())
        return;
    writeInBackground(workspace, [file, findings, chosen](const Progress& progress) {
        writeQuantizeReport(file, *findings, chosen, progress);
        return formatted("Exported {}.", file.path.filename().string());
    });
}

void exportComparisonReport(Workspace& workspace, QWidget* parent) {
    // Another comparison may end while the dialog is open.
    const Comparer& comparer = workspace.comparer();
    const Model model = comparer.model();
    const Shared<Comparison> numbers = comparer.numbers();
    const Shared<ModelDiff> structure = comparer.structure();
    const std::string rival = rivalText(comparer.request());
    ReportFile file = askForReportFile(workspace, ".comparison.html", parent);
    if (file.path.empty())
        return;
    file.subject += " with " + rival;
    writeInBackground(workspace, [file, model, numbers, structure](const Progress& progress) {
        if (numbers)
            writeComparisonReport(file, model, *numbers, progress);
        else
            writeDiffReport(file, model, *structure, progress);
        return formatted("Exported {}.", file.path.filename().string());
    });
}

} // namespace graft
