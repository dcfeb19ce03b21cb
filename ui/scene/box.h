#pragma once

#include "core/groups/grouping.h"
#include "core/infer/shapes.h"
#include "core/layout/geometry.h"
#include "core/model/type_text.h"
#include "core/ops/op_kind.h"

#include <QFont>
#include <QMarginsF>
#include <QStringList>

namespace graft {

/// Names a box of the canvas.
struct BoxKey {
    /// A source shows a value that no box of the graph makes; a sink shows an output of the graph.
    enum class Kind : std::uint8_t { Node, Source, Sink, Group };

    Kind kind = Kind::Node;
    std::uint32_t index = NodeId::none;

    static BoxKey of(NodeId id) { return {Kind::Node, id.index}; }
    static BoxKey of(GroupId id) { return {Kind::Group, id.index}; }
    static BoxKey source(ValueId id) { return {Kind::Source, id.index}; }
    static BoxKey sink(ValueId id) { return {Kind::Sink, id.index}; }
    NodeId node() const { return kind == Kind::Node ? NodeId{index} : NodeId{}; }
    GroupId group() const { return kind == Kind::Group ? GroupId{index} : GroupId{}; }
    ValueId value() const { return kind == Kind::Source || kind == Kind::Sink ? ValueId{index} : ValueId{}; }

    explicit operator bool() const { return index != NodeId::none; }
    auto operator<=>(const BoxKey&) const = default;
};

/// A line inside a box: an input that has no wire, or a graph that the node holds or calls.
struct BoxRow {
    enum class Kind : std::uint8_t {
        Plain,
        /// An attribute, whose name is the label.
        Attribute,
        /// The result of hidden shape arithmetic, which follows the shapes.
        Sizes,
        /// A value that goes by its name, because its other end is far away.
        Stub,
    };
    QString label;
    QString detail;
    int slot = -1;
    GraphId opens;
    Kind kind = Kind::Plain;
    ValueId value;
};

struct BoxPort {
    /// None for a required input that is not connected.
    ValueId value;
    /// Negative on a group, and for a value that one of the node's bodies captures.
    int slot = 0;
    /// From the middle of the box.
    double x = 0;
    QString label;
};

struct Box {
    /// Group: a folded one. Frame: an unfolded one.
    enum class Role : std::uint8_t { Op, Group, Frame, Input, Output, Captured, Weight, Dangling };

    BoxKey key;
    Role role = Role::Op;
    OpKind kind = OpKind::Other;
    QString title;
    QString subtitle;
    std::vector<BoxRow> rows;
    std::vector<BoxPort> inputs;
    std::vector<BoxPort> outputs;
    QRectF rect;
    /// Of a frame: from its left edge to where its nodes mostly are.
    double flowX = 0;
    /// Of a frame: the inputs and outputs of the graph that stand in it.
    std::vector<BoxKey> values;
    /// How many frames lie around it.
    int depth = 0;

    static constexpr double headerHeight = 28;
    static constexpr double rowHeight = 17;
    /// On each side of the text in it.
    static constexpr double padding = 10;
    /// Of the shapes under a box.
    static constexpr double labelHeight = 14;
    static constexpr double widestLabel = 300;
    static constexpr std::size_t maxLabels = 4;
    /// How far outside an area a box may lie whose labels and marks reach into it.
    static constexpr QMarginsF reach{widestLabel + 20, 70 + maxLabels * labelHeight, widestLabel + 20, 30};

    /// The point that stays in place when the picture is arranged anew.
    QPointF anchor() const { return {role == Role::Frame ? rect.left() + flowX : rect.center().x(), rect.top()}; }

    QPointF inputPoint(const BoxPort& port) const { return {rect.center().x() + port.x, rect.top()}; }
    QPointF outputPoint(const BoxPort& port) const { return {rect.center().x() + port.x, rect.bottom()}; }
    QRectF rowRect(std::size_t row) const;
    const BoxRow* rowAt(QPointF point) const;
    /// The values whose shapes are written under the box, one a line, in the order of their ports.
    std::vector<ValueId> labelledValues(const Shapes& shapes) const;
};

/// The element type and the short form of the shape, for under a port.
std::vector<TypePiece> labelPieces(const onnx::TypeProto* type);
/// "= [batch, seq, 64]".
QString sizesRowText(const Shapes& shapes, ValueId id);

struct CanvasFonts {
    QFont title;
    QFont text;
    QFont label;
    QFont tiny;
    QFont symbol;

    static CanvasFonts make();
};

} // namespace graft

template <>
struct std::hash<graft::BoxKey> {
    std::size_t operator()(graft::BoxKey key) const noexcept {
        return key.index * std::size_t{4} + static_cast<std::size_t>(key.kind);
    }
};
