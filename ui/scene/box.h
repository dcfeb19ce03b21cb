#pragma once

#include "core/infer/shapes.h"
#include "core/layout/geometry.h"
#include "core/ops/op_kind.h"

#include <QFont>
#include <QStringList>

namespace graft {

/// Names a box of the canvas.
struct BoxKey {
    /// A source shows a value that no box of the graph makes; a sink shows an output of the graph.
    enum class Kind : std::uint8_t { Node, Source, Sink };

    Kind kind = Kind::Node;
    std::uint32_t index = NodeId::none;

    static BoxKey of(NodeId id) { return {Kind::Node, id.index}; }
    static BoxKey source(ValueId id) { return {Kind::Source, id.index}; }
    static BoxKey sink(ValueId id) { return {Kind::Sink, id.index}; }
    NodeId node() const { return kind == Kind::Node ? NodeId{index} : NodeId{}; }
    ValueId value() const { return kind == Kind::Node ? ValueId{} : ValueId{index}; }

    explicit operator bool() const { return index != NodeId::none; }
    auto operator<=>(const BoxKey&) const = default;
};

/// A line inside a node: a weight or constant that it uses, or a graph that it holds or calls.
struct BoxRow {
    QString label;
    QString detail;
    int slot = -1;
    GraphId opens;
};

struct BoxPort {
    /// None for a required input that is not connected.
    ValueId value;
    /// Negative for a value that one of the node's bodies captures.
    int slot = 0;
    /// From the middle of the box.
    double x = 0;
    QString label;
};

struct Box {
    enum class Role : std::uint8_t { Op, Input, Output, Captured, Weight, Dangling };

    BoxKey key;
    Role role = Role::Op;
    OpKind kind = OpKind::Other;
    QString title;
    QString subtitle;
    std::vector<BoxRow> rows;
    std::vector<BoxPort> inputs;
    std::vector<BoxPort> outputs;
    QRectF rect;

    static constexpr double headerHeight = 28;
    static constexpr double rowHeight = 17;
    /// Of the shapes under a box.
    static constexpr double labelHeight = 14;
    static constexpr double widestLabel = 300;
    static constexpr std::size_t mostLabels = 4;

    QPointF inputPoint(const BoxPort& port) const { return {rect.center().x() + port.x, rect.top()}; }
    QPointF outputPoint(const BoxPort& port) const { return {rect.center().x() + port.x, rect.bottom()}; }
    QRectF rowRect(std::size_t row) const;
    const BoxRow* rowAt(QPointF point) const;
    /// The values whose shapes are written under the box, one a line, in the order of their ports.
    std::vector<ValueId> labelledValues(const Shapes& shapes) const;
};

struct CanvasFonts {
    QFont title;
    QFont text;
    QFont label;
    QFont tiny;

    static CanvasFonts make();
};

} // namespace graft

template <>
struct std::hash<graft::BoxKey> {
    std::size_t operator()(graft::BoxKey key) const noexcept {
        return key.index * std::size_t{3} + static_cast<std::size_t>(key.kind);
    }
};
