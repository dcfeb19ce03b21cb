// Laying a scene out, and finding things in it.

#include "ui/scene/scene.h"

#include "core/layout/layout.h"
#include "core/model/element_type.h"
#include "core/model/type_text.h"
#include "ui/scene/box_maker.h"

namespace graft {
namespace {

bool isData(const onnx::TypeProto* type) {
    return elementTypeOf(type) != dtype::int64 && elementTypeOf(type) != dtype::boolean;
}

QRectF boundsOf(const Polyline& line) {
    const auto [left, right] = std::ranges::minmax(line | std::views::transform(&QPointF::x));
    const auto [top, bottom] = std::ranges::minmax(line | std::views::transform(&QPointF::y));
    return {QPointF(left, top), QPointF(right, bottom)};
}

double distanceTo(const Polyline& line, QPointF point) {
    double nearest = INFINITY;
    for (std::size_t i = 1; i < line.size(); ++i) {
        const QRectF run = QRectF(line[i - 1], line[i]).normalized();
        const QPointF closest(std::clamp(point.x(), run.left(), std::max(run.left(), run.right())),
                              std::clamp(point.y(), run.top(), std::max(run.top(), run.bottom())));
        nearest = std::min(nearest, std::hypot(point.x() - closest.x(), point.y() - closest.y()));
    }
    return nearest;
}

struct Description {
    LayoutGraph graph;
    std::vector<Box> boxes;
    /// The value of each net.
    std::vector<ValueId> values;
};

Description describeGraph(const BoxMaker& maker, const Shapes& shapes, const Progress& progress) {
    Description description;
    std::unordered_map<ValueId, std::size_t> netOf;
    for (const BoxKey key : maker.allKeys()) {
        progress.check();
        const Box& box = description.boxes.emplace_back(maker.make(key));
        const auto labels = static_cast<double>(box.labelledValues(shapes).size());
        description.graph.boxes.push_back({box.rect.width(), box.rect.height(), static_cast<int>(box.inputs.size()),
                                           static_cast<int>(box.outputs.size()), maker.labelWidth(box, shapes),
                                           labels * Box::labelHeight + 3,
                                           box.outputs.empty() || isData(shapes.type(box.outputs.front().value))});
        for (int port = 0; port < std::ssize(box.outputs); ++port) {
            const ValueId id = description.values.emplace_back(box.outputs[port].value);
            netOf[id] = description.graph.nets.size();
            description.graph.nets.push_back({{static_cast<int>(description.boxes.size()) - 1, port}, {}});
        }
    }
    for (int box = 0; box < std::ssize(description.boxes); ++box)
        for (int port = 0; port < std::ssize(description.boxes[box].inputs); ++port)
            if (const auto net = netOf.find(description.boxes[box].inputs[port].value); net != netOf.end())
                description.graph.nets[net->second].sinks.push_back({box, port});
    return description;
}

} // namespace

Scene::Scene(const Model& model, const Shapes& shapes, GraphId graph, const Progress& progress) : m_graph(graph) {
    Description description = describeGraph(BoxMaker(model, graph), shapes, progress);
    Layout layout = layOut(description.graph, progress);

    std::vector<SpatialIndex::Entry> entries;
    std::vector<ValueId> unrouted;
    for (std::size_t net = 0; net < description.values.size(); ++net) {
        const LayoutNet& ends = description.graph.nets[net];
        if (ends.sinks.empty())
            continue;
        Route& route = layout.routes[net];
        Wire wire{description.boxes[ends.source.box].key, std::move(route.trunk), {}, route.isStub};
        for (std::size_t sink = 0; sink < ends.sinks.size(); ++sink)
            wire.branches.push_back({description.boxes[ends.sinks[sink].box].key,
                                     static_cast<std::size_t>(ends.sinks[sink].port), std::move(route.branches[sink])});
        if (std::ranges::any_of(wire.branches, &Polyline::empty, &Wire::Branch::line))
            unrouted.push_back(description.values[net]);
        entries.append_range(entriesOf(description.values[net], wire));
        m_wires.emplace(description.values[net], std::move(wire));
    }
    for (std::size_t i = 0; i < description.boxes.size(); ++i) {
        Box& box = description.boxes[i];
        box.rect = layout.boxes[i].rect;
        for (std::size_t port = 0; port < box.inputs.size(); ++port)
            box.inputs[port].x = layout.boxes[i].inputX[port];
        for (std::size_t port = 0; port < box.outputs.size(); ++port)
            box.outputs[port].x = layout.boxes[i].outputX[port];
        const bool isWired = !box.outputs.empty() && m_wires.contains(box.outputs.front().value);
        if (isWired && (!m_first || box.rect.top() < m_boxes.at(m_first).rect.top()))
            m_first = box.key;
        entries.push_back({box.rect, {box.key}});
        m_boxes.emplace(box.key, std::move(box));
    }
    m_index = SpatialIndex(entries);
    for (const ValueId id : unrouted)
        if (std::optional<Wire> wire = takeWire(id))
            route(id, std::move(*wire));
}

std::vector<SpatialIndex::Entry> Scene::entriesOf(ValueId id, const Wire& wire) {
    std::vector<SpatialIndex::Entry> entries;
    for (int branch = SceneItem::trunk; branch < std::ssize(wire.branches); ++branch)
        if (!wire.line(branch).empty())
            entries.push_back({boundsOf(wire.line(branch)), {{}, id, branch}});
    return entries;
}

const Box* Scene::box(BoxKey key) const {
    const auto found = m_boxes.find(key);
    return found == m_boxes.end() ? nullptr : &found->second;
}

const Wire* Scene::wire(ValueId id) const {
    const auto found = m_wires.find(id);
    return found == m_wires.end() ? nullptr : &found->second;
}

const Box* Scene::boxAt(QPointF point) const {
    // Of boxes that overlap, the one that is drawn last.
    const Box* top = nullptr;
    for (const SceneItem& item : m_index.within({point, point}))
        if (item.box && (!top || item.box > top->key))
            top = box(item.box);
    return top;
}

EdgeRef Scene::edgeNear(QPointF point, double reach, BoxKey ignored) const {
    EdgeRef edge;
    for (const SceneItem& item : m_index.within(QRectF(point, point).adjusted(-reach, -reach, reach, reach))) {
        const Wire* found = wire(item.wire);
        if (!found || found->source == ignored || std::ranges::contains(found->branches, ignored, &Wire::Branch::sink))
            continue;
        const double distance = distanceTo(found->line(item.branch), point);
        if (distance > reach)
            continue;
        reach = distance;
        edge = {item.wire};
        // Below its last fork a trunk feeds one sink only.
        auto fed = found->branches | std::views::filter([&](const Wire::Branch& branch) {
                       return item.branch == SceneItem::trunk
                                  ? branch.line.front().y() >= std::min(point.y(), found->trunk.back().y())
                                  : &branch.line == &found->line(item.branch);
                   });
        if (std::ranges::distance(fed) == 1) {
            const Wire::Branch& branch = fed.front();
            edge = {item.wire, branch.sink, m_boxes.at(branch.sink).inputs[branch.port].slot};
        }
    }
    return edge;
}

std::vector<QRectF> Scene::obstaclesIn(const QRectF& area, BoxKey ignored) const {
    std::vector<QRectF> obstacles;
    for (const SceneItem& item : m_index.within(area)) {
        if (item.box) {
            if (item.box != ignored)
                obstacles.push_back(m_boxes.at(item.box).rect);
            continue;
        }
        const Polyline& line = m_wires.at(item.wire).line(item.branch);
        for (std::size_t i = 1; i < line.size(); ++i)
            if (const QRectF run = QRectF(line[i - 1], line[i]).normalized();
                run.width() == 0 && run.bottom() > area.top() && run.top() < area.bottom())
                obstacles.push_back(run);
    }
    return obstacles;
}

} // namespace graft
