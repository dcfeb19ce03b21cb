// Lays each frame out by itself, innermost first, as one box of the frame around it, and joins the pieces of the nets.

#include "core/layout/layers.h"

#include <cmath>
#include <unordered_map>

namespace graft {
namespace {

/// Where a branch within one frame leads.
struct Target {
    enum class Kind : std::uint8_t { Sink, Inwards, Outwards };

    Kind kind = Kind::Sink;
    /// The net's own sink, or its piece in `level`.
    int index = 0;
    int level = 0;
};

/// The whole picture, or what one frame holds.
struct Level {
    int parent = -1;
    /// As a box of the parent.
    int box = 0;
    LayoutGraph graph;
    std::vector<std::vector<Target>> targets;
    /// The pins that are its ports, in the order of those.
    std::vector<int> inputPins;
    std::vector<int> outputPins;

    std::shared_ptr<const Layout> layout;
    /// In its own coordinates.
    QRectF rect;
    QPointF offset;

    // Of the net in hand.
    int pieceNet = -1;
    int piece = 0;
    int sourceNet = -1;
    int towardsSource = -1;
};

std::string keyOf(const LayoutGraph& graph) {
    std::string key;
    const auto add = [&key](double number) {
        key.append_range(std::bit_cast<std::array<char, sizeof(float)>>(static_cast<float>(number)));
    };
    add(static_cast<double>(graph.boxes.size()));
    for (const LayoutBox& box : graph.boxes) {
        for (const double length : {box.width, box.height, box.labelWidth, box.labelHeight})
            add(length);
        add(box.inputs);
        add(box.outputs);
        add(2 * std::to_underlying(box.role) + (box.isData ? 1 : 0));
        std::ranges::for_each(box.inputX, add);
        std::ranges::for_each(box.outputX, add);
    }
    for (const LayoutNet& net : graph.nets) {
        add(static_cast<double>(net.sinks.size()));
        for (const PortRef& end : std::array{std::span(&net.source, 1), std::span(net.sinks)} | std::views::join) {
            add(end.box);
            add(end.port);
        }
    }
    return key;
}

void append(Polyline& line, const Polyline& part, QPointF offset, double downTo = INFINITY) {
    for (std::size_t i = 0; i < part.size() && (i == 0 || part[i - 1].y() < downTo); ++i) {
        QPointF point = QPointF(part[i].x(), std::min(part[i].y(), downTo)) + offset;
        if (!line.empty() && std::abs(point.x() - line.back().x()) < 1)
            point.setX(line.back().x());
        if (line.empty() || point != line.back())
            layered::extend(line, point);
    }
}

class Nester {
public:
    Nester(const LayoutGraph& graph, const Progress& progress)
        : m_graph(graph), m_progress(progress), m_levels(graph.frames.size() + 1) {}

    Layout run() {
        distributeBoxes();
        std::vector<int> firstPieces;
        firstPieces.reserve(m_graph.nets.size());
        for (int net = 0; net < std::ssize(m_graph.nets); ++net)
            firstPieces.push_back(cut(net));
        for (std::size_t level = m_levels.size(); level-- > 0;)
            arrange(level);
        m_result.routes.resize(m_graph.nets.size());
        placeBoxes();
        for (std::size_t net = 0; net < m_graph.nets.size(); ++net) {
            m_result.routes[net].branches.resize(m_graph.nets[net].sinks.size());
            if (firstPieces[net] >= 0)
                join(m_result.routes[net], levelOf(m_graph.nets[net].source.box), firstPieces[net], nullptr);
        }
        return std::move(m_result);
    }

private:
    int levelOf(int box) const { return m_graph.boxes[box].frame + 1; }

    static int addBox(Level& level, LayoutBox box) {
        level.graph.boxes.push_back(std::move(box));
        return static_cast<int>(level.graph.boxes.size()) - 1;
    }

    /// A frame takes its place among the boxes when its first one does, so that the order of the file is kept.
    void distributeBoxes() {
        for (int box = 0; box < std::ssize(m_graph.boxes); ++box) {
            m_localBoxes.push_back(addBox(m_levels[levelOf(box)], m_graph.boxes[box]));
            for (int level = levelOf(box); level > 0 && m_levels[level].parent < 0; level = m_levels[level].parent) {
                m_levels[level].parent = m_graph.frames[level - 1].parent + 1;
                m_levels[level].box =
                    addBox(m_levels[m_levels[level].parent], {.isData = false, .role = LayoutBox::Role::Frame});
            }
        }
    }

    void addSink(int level, int piece, PortRef port, Target target) {
        m_levels[level].graph.nets[piece].sinks.push_back(port);
        m_levels[level].targets[piece].push_back(target);
    }

    /// The part of the net in that level, made along with those that lead to it.
    int pieceIn(int index, int net) {
        Level& level = m_levels[index];
        if (level.pieceNet == net)
            return level.piece;
        level.pieceNet = net;
        level.piece = static_cast<int>(level.graph.nets.size());
        const PortRef source = m_graph.nets[net].source;
        const bool isData = m_graph.boxes[source.box].isData;
        PortRef start{m_localBoxes[source.box], source.port};
        if (level.sourceNet != net) {
            start = {level.inputPins.emplace_back(
                         addBox(level, {.outputs = 1, .isData = isData, .role = LayoutBox::Role::TopPin})),
                     0};
            const int outer = pieceIn(level.parent, net);
            addSink(level.parent, outer, {level.box, m_levels[level.parent].graph.boxes[level.box].inputs++},
                    {Target::Kind::Inwards, level.piece, index});
        } else if (level.towardsSource >= 0) {
            Level& inner = m_levels[level.towardsSource];
            const int pin = inner.outputPins.emplace_back(
                addBox(inner, {.inputs = 1, .isData = isData, .role = LayoutBox::Role::BottomPin}));
            addSink(level.towardsSource, pieceIn(level.towardsSource, net), {pin, 0},
                    {Target::Kind::Outwards, level.piece, index});
            start = {inner.box, level.graph.boxes[inner.box].outputs++};
            level.graph.boxes[inner.box].isData |= isData;
        }
        level.graph.nets.push_back({start});
        level.targets.emplace_back();
        return level.piece;
    }

    /// Returns the piece that the net starts with; -1 if it has no sink.
    int cut(int net) {
        const LayoutNet& ends = m_graph.nets[net];
        for (int level = levelOf(ends.source.box), inner = -1; level >= 0; level = m_levels[inner = level].parent) {
            m_levels[level].sourceNet = net;
            m_levels[level].towardsSource = inner;
        }
        for (int sink = 0; sink < std::ssize(ends.sinks); ++sink) {
            const PortRef port = ends.sinks[sink];
            addSink(levelOf(port.box), pieceIn(levelOf(port.box), net), {m_localBoxes[port.box], port.port},
                    {Target::Kind::Sink, sink});
        }
        return ends.sinks.empty() ? -1 : pieceIn(levelOf(ends.source.box), net);
    }

    void arrange(std::size_t index) {
        m_progress.report(1 - static_cast<double>(index + 1) / static_cast<double>(m_levels.size()));
        Level& level = m_levels[index];
        level.graph.isCompact = m_graph.isCompact;
        // Layers repeat, and so do their pictures.
        std::shared_ptr<const Layout>& known = m_known[keyOf(level.graph)];
        if (!known)
            known = std::make_shared<const Layout>(
                layered::layOutFlat(level.graph, m_levels.size() == 1 ? m_progress : Progress{m_progress.stop}));
        level.layout = known;
        if (level.parent >= 0)
            enclose(level, m_graph.frames[index - 1].titleWidth);
        level.graph = {};
    }

    void enclose(Level& level, double titleWidth) {
        constexpr double margin = 14;
        const Layout& layout = *level.layout;
        QRectF rect = layout.bounds.adjusted(-margin, level.inputPins.empty() ? -metrics::frameHeader - 8 : 0, margin,
                                             level.outputPins.empty() ? 8 : 0);
        // No wire comes in through the title.
        double titleEnd = rect.right();
        for (const int pin : level.inputPins)
            titleEnd = std::min(titleEnd, layout.boxes[pin].rect.left());
        rect.setLeft(std::floor(std::min(rect.left(), titleEnd - titleWidth)));
        rect.setWidth(2 * std::ceil(rect.width() / 2));
        level.rect = rect;
        LayoutBox& box = m_levels[level.parent].graph.boxes[level.box];
        box.width = rect.width();
        box.height = rect.height();
        for (const int pin : level.inputPins)
            box.inputX.push_back(layout.boxes[pin].rect.left() - rect.center().x());
        for (const int pin : level.outputPins)
            box.outputX.push_back(layout.boxes[pin].rect.left() - rect.center().x());
    }

    void placeBoxes() {
        for (Level& level : m_levels | std::views::drop(1)) {
            QRectF& rect = m_result.frames.emplace_back();
            if (level.parent < 0)
                continue;
            rect = m_levels[level.parent].layout->boxes[level.box].rect.translated(m_levels[level.parent].offset);
            level.offset = rect.topLeft() - level.rect.topLeft();
        }
        for (int box = 0; box < std::ssize(m_graph.boxes); ++box) {
            const Level& level = m_levels[levelOf(box)];
            m_result.boxes.emplace_back(level.layout->boxes[m_localBoxes[box]]).rect.translate(level.offset);
        }
        m_result.bounds = m_levels.front().layout->bounds;
    }

    /// On the way out of frames the pieces make the trunk. On the way in, `lead` has come from it.
    void join(Route& route, int index, int piece, const Polyline* lead) {
        const Level& level = m_levels[index];
        const Route& part = level.layout->routes[piece];
        route.isStub = route.isStub || part.isStub;
        if (!lead)
            append(route.trunk, part.trunk, level.offset);
        for (const auto& [target, branch] : std::views::zip(level.targets[piece], part.branches)) {
            if (branch.empty())
                continue;
            Polyline line = lead ? *lead : Polyline();
            if (lead)
                append(line, part.trunk, level.offset, branch.front().y());
            append(target.kind == Target::Kind::Outwards ? route.trunk : line, branch, level.offset);
            if (target.kind == Target::Kind::Sink)
                route.branches[target.index] = std::move(line);
            else
                join(route, target.level, target.index, target.kind == Target::Kind::Inwards ? &line : nullptr);
        }
    }

    const LayoutGraph& m_graph;
    const Progress& m_progress;
    std::vector<Level> m_levels;
    std::vector<int> m_localBoxes;
    std::unordered_map<std::string, std::shared_ptr<const Layout>> m_known;
    Layout m_result;
};

} // namespace

Layout layOut(const LayoutGraph& graph, const Progress& progress) {
    return Nester(graph, progress).run();
}

} // namespace graft
