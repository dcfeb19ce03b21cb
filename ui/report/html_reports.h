#pragma once

#include "core/compare/comparison.h"
#include "core/compare/diff.h"
#include "core/profile/baseline.h"
#include "core/quantize/quantize_findings.h"

#include <filesystem>

namespace graft {

/// Where a report goes, and what it is about, such as "model.onnx against half.onnx".
struct ReportFile {
    std::filesystem::path path;
    std::string subject;
};

// Each writes one HTML page with the findings, plots and tables, and the graph in their colors. They need Qt's fonts,
// and may run on any thread.

/// `baseline` may be null.
void writeProfileReport(const ReportFile& file, const Shared<Profile>& profile, const Baseline* baseline,
                        const Progress& progress);
/// The comparison is in the ids of `model`.
void writeComparisonReport(const ReportFile& file, const Model& model, const Comparison& comparison,
                           const Progress& progress);
/// `model` is the later of the two.
void writeDiffReport(const ReportFile& file, const Model& model, const ModelDiff& diff, const Progress& progress);
/// `chosen` is the place of the version that the page is about.
void writeQuantizeReport(const ReportFile& file, const QuantizeFindings& findings, std::size_t chosen,
                         const Progress& progress);

} // namespace graft
