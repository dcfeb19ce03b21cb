#pragma once

#include "ui/scene/marks.h"

#include <filesystem>

namespace graft {

/// A model's graph for a report.
struct ReportGraph {
    const Model& model;
    Shared<Tints> tints;
    std::optional<HeatScale> heatScale;
    /// The groups around this node are unfolded. The others are as a model opens.
    NodeId highlight;
};

struct ReportTable {
    struct Column {
        std::string title;
        bool isNumber = false;
    };
    struct Row {
        std::vector<std::string> cells;
        /// The first cell is a link to the box of this node.
        NodeId node;
        bool isMarked = false;
    };
    /// More are of no use to a reader, and slow the page.
    static constexpr std::size_t maxRows = 2000;

    std::string heading;
    std::vector<Column> columns;
    std::vector<Row> rows;
    /// How many there would be without that limit, if that is more.
    std::size_t fullCount = 0;
};

/// One HTML page that needs no other file and holds no script: text, plots and tables, with the graph beside them. It
/// takes all texts as plain text.
class ReportPage {
public:
    ReportPage(std::string title, const ReportGraph& graph, const Progress& progress);

    void addParagraph(const std::vector<std::string>& sentences);
    /// `svg` is a whole drawing, which is put in as it is.
    void addPlot(const std::string& heading, const std::string& svg);
    void addTable(const ReportTable& table);
    void save(const std::filesystem::path& path) const;

private:
    std::string linkTo(NodeId id, const std::string& html) const;

    std::string m_title;
    const Model& m_model;
    Shapes m_shapes;
    Scene m_scene;
    Marks m_marks;
    std::string m_body;
};

} // namespace graft
