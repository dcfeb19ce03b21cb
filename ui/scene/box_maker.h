#pragma once

#include "ui/scene/lens.h"

#include <QFontMetricsF>
#include <QHash>

namespace graft {

struct OpDef;

/// Decides which boxes a graph has, and what is in each. The boxes have a size and no place yet.
class BoxMaker {
public:
    BoxMaker(const Model& model, const Shapes& shapes, const Lens& lens);

    /// Sources, nodes and folded groups in file order, then sinks.
    std::vector<BoxKey> allKeys() const;
    bool exists(BoxKey key) const;
    /// A group is searched whole for its ports, unless `candidates` has all values that can be one.
    Box make(BoxKey key, const std::set<ValueId>* candidates = nullptr) const;
    Box makeFrame(GroupId id) const;
    double titleWidth(const Box& frame) const;

    /// Whether the value is drawn inside the nodes that use it.
    bool isInlined(ValueId id) const;
    /// The box that the value's wire starts at.
    BoxKey sourceOf(ValueId id) const;
    /// The boxes that show the value as an input, a row or an output of the graph.
    std::vector<BoxKey> usersOf(ValueId id) const;
    double labelWidth(const Box& box) const;

private:
    Box makeNode(NodeId id) const;
    /// Whether a node of the block makes the value, and one outside it reads it.
    bool leavesBlock(ValueId id) const;
    NodeId firstUserOutside(ValueId id) const;
    /// The name of the outermost group that holds the node and not the block. With no such group it is the node's op.
    QString placeOutside(NodeId id) const;
    Box makeValue(BoxKey key) const;
    Box makeGroup(GroupId id, const std::set<ValueId>* candidates) const;
    QString stubName(ValueId id) const;
    BoxRow stubRow(const QString& label, ValueId id, int slot) const;
    static double widthOf(QHash<QString, double>& widths, const QString& text, const QFont& font);
    void addInputs(Box& box, const Node& node, const OpDef* op) const;
    QString constantText(ValueId id) const;
    void fit(Box& box) const;

    const Model& m_model;
    const Shapes& m_shapes;
    const Lens& m_lens;
    GraphId m_graph;
    CanvasFonts m_fonts;
    /// Texts repeat from layer to layer, and measuring them is the larger part of the work.
    mutable QHash<QString, double> m_titleWidths;
    mutable QHash<QString, double> m_textWidths;
    mutable QHash<QString, double> m_symbolWidths;
    mutable QHash<QString, double> m_numberWidths;
    mutable std::unordered_map<const onnx::TypeProto*, double> m_labelWidths;
};

} // namespace graft
