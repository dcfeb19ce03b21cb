#pragma once

#include <QColor>

#include <functional>
#include <span>
#include <string>

namespace graft {

// Each plot is the text of an SVG drawing. Its `name` is a word that no other plot of the page has.

struct ReportBar {
    std::string label;
    double value = 0;
    /// Stands at the end of the bar.
    std::string figure;
    QColor colour;
};

/// One bar under the other.
std::string barPlot(const std::string& name, std::span<const ReportBar> bars);

struct ReportSeries {
    std::string label;
    QColor colour;
    /// What is not finite is left out.
    std::vector<double> values;
};

/// A dot for each value, from the first node on the left to the last on the right. Empty if there is no dot.
std::string plotAlongGraph(const std::string& name, std::span<const ReportSeries> series,
                           const std::function<std::string(double)>& textOf);

} // namespace graft
