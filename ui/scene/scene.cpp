// Laying a scene out, and finding things in it.

#include "ui/scene/scene.h"

#include "core/base/side_work.h"
#include "core/layout/layout.h"
#include "core/model/element_type.h"
#include "core/model/type_text.h"
#include "ui/scene/box_maker.h"

namespace graft {
namespace {

/// Not sizes, indices or a mask that every layer reads.
bool isData(const Model& model, const Shapes& shapes, ValueId id) {
    constexpr std::size_t maxUsers = 7;
    const int type = elementTypeOf(shapes.type(id));
    return type != dtype::int64 && type != dtype::boolean && model.uses(id).size() <= maxUsers;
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
    std::vector<Box> frames;
    /// The value of each net.
    std::vector<ValueId> values;
};

/// A model's few inputs and outputs stay outside all frames. Many, as of a cache, go beside their nodes.
GroupId frameOfValueBox(const Model& model, const BoxMaker& maker, const Lens& lens, BoxKey key) {
    constexpr std::size_t maxOutside = 8;
    const Graph& graph = model.graph(lens.graph());
    if (lens.block())
        return {};
    if (key.kind == BoxKey::Kind::Sink)
        return graph.outputs.size() > maxOutside ? lens.frameOf(maker.sourceOf(key.value())) : GroupId{};
    if (graph.inputs.size() <= maxOutside)
        return {};
    std::optional<GroupId> shared;
    for (const BoxKey user : maker.usersOf(key.value()))
        shared = lens.grouping().common(shared.value_or(lens.frameOf(user)), lens.frameOf(user));
    return shared.value_or(GroupId{});
}

/// Of very many, another thread makes the second half.
std::vector<Box> makeBoxes(const Model& model, const Shapes& shapes, const Lens& lens, std::span<const BoxKey> keys,
                           const Progress& progress) {

    std::vector<Box> boxes(keys.size());
    const auto makeRange = [&](std::size_t first, std::size_t end) {
        const BoxMaker maker(model, shapes, lens);
        for (std::size_t index = first; index < end; ++index) {
            progress.check();
            boxes[index] = maker.make(keys[index]);
        }
    };
    auto secondHalf = startBeside(keys.size(), [&] { makeRange(keys.size() / 2, keys.size()); });
    makeRange(0, keys.size() / 2);
    secondHalf.get();
    return boxes;
}

Description describeGraph(const Model& model, const Shapes& shapes, const Lens& lens, const Progress& progress) {
    const BoxMaker maker(model, shapes, lens);
    Description description;
    description.graph.isCompact = static_cast<bool>(lens.block());
    std::unordered_map<GroupId, int> frameNumbers{{GroupId{}, -1}};
    for (const GroupId id : lens.grouping().inOrder()) {
        if (lens.boxOf(id).group() != id || lens.isFolded(id))
            continue;
        const int parent = frameNumbers.at(lens.frameOf(BoxKey::of(id)));
        frameNumbers[id] = static_cast<int>(description.frames.size());
        Box& frame = description.frames.emplace_back(maker.makeFrame(id));
        frame.depth = parent < 0 ? 0 : description.frames[parent].depth + 1;
        description.graph.frames.push_back({parent, maker.titleWidth(frame)});
    }
    Table<ValueId, int> netNumbers;
    description.boxes = makeBoxes(model, shapes, lens, maker.allKeys(), progress);
    description.graph.boxes.reserve(description.boxes.size());
    for (const auto& [number, box] : std::views::enumerate(description.boxes)) {
        const BoxKey key = box.key;
        const auto labels = static_cast<double>(box.labelledValues(shapes).size());
        description.graph.boxes.push_back(
            {box.rect.width(), box.rect.height(), static_cast<int>(box.inputs.size()),
             static_cast<int>(box.outputs.size()), maker.labelWidth(box), labels * Box::labelHeight + 3,
             box.outputs.empty() ||
                 std::ranges::any_of(box.outputs,
                                     [&](const BoxPort& port) { return isData(model, shapes, port.value); }),
             frameNumbers.at(key.value() ? frameOfValueBox(model, maker, lens, key) : lens.frameOf(key))});
        if (const int frame = description.graph.boxes.back().frame; frame >= 0 && key.value())
            description.frames[frame].values.push_back(key);
        for (int port = 0; port < std::ssize(box.outputs); ++port) {
            description.graph.nets.push_back({{static_cast<int>(number), port}, {}});
            netNumbers.edit(description.values.emplace_back(box.outputs[port].value)) =
                static_cast<int>(description.graph.nets.size());
        }
    }
    for (int box = 0; box < std::ssize(description.boxes); ++box)
        for (int port = 0; port < std::ssize(description.boxes[box].inputs); ++port)
            if (const int number = netNumbers[description.boxes[box].inputs[port].value])
                description.graph.nets[number - 1].sinks.push_back({box, port});
    return description;
}

/// Side branches have mostly joined the flow by a frame's last node.
void findFlowOfFrames(Description& description, const Layout& layout) {
    std::vector<double> lowest(description.frames.size(), -INFINITY);
    for (const auto& [box, shape, placed] : std::views::zip(description.boxes, description.graph.boxes, layout.boxes)) {
        const double y = placed.rect.top() - (box.key.value() ? 1e9 : 0);
        for (int frame = shape.frame; frame >= 0 && y > lowest[frame]; frame = description.graph.frames[frame].parent) {
            lowest[frame] = y;
            description.frames[frame].flowX = placed.rect.center().x() - layout.frames[frame].left();
        }
    }
}

} // namespace

Scene::Scene(const Model& model, const Shapes& shapes, GraphId graph, const ViewChoices& choices,
             const Progress& progress)
    : m_graph(graph), m_choices(choices), m_lens(model, shapes, graph, choices, progress) {
    Description description = describeGraph(model, shapes, m_lens, progress);
    Layout layout = layOut(description.graph, progress);
    findFlowOfFrames(description, layout);
    m_boxes.reserve(description.boxes.size() + description.frames.size());
    m_wires.reserve(description.values.size());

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
        if (wire.isStub || std::ranges::any_of(wire.branches, &Polyline::empty, &Wire::Branch::line))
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
    for (auto&& [frame, rect] : std::views::zip(description.frames, layout.frames)) {
        if (rect.isNull())
            continue;
        entries.push_back({frame.rect = rect, {frame.key}});
        m_boxes.emplace(frame.key, std::move(frame));
    }
    progress.check();
    m_index = SpatialIndex(entries);
    for (const ValueId id : unrouted)
        if (std::optional<Wire> wire = takeWire(id))
            route(id, std::move(*wire));
    applyOffsets();
    if (constexpr std::size_t maxDrawnOneByOne = 2000; m_boxes.size() > maxDrawnOneByOne) {
        m_overview = Overview(bounds());
        for (const auto& [id, wire] : m_wires)
            for (int branch = SceneItem::trunk; branch < std::ssize(wire.branches); ++branch)
                m_overview.add(wire.line(branch));
        for (const auto& [key, box] : m_boxes)
            m_overview.add(box);
        m_overview.finish();
    }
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
        if (const Box* hit = box(item.box);
            hit && (hit->role != Box::Role::Frame || point.y() < hit->rect.top() + metrics::frameHeader))
            if (!top || top->role == Box::Role::Frame || (hit->role != Box::Role::Frame && item.box > top->key))
                top = hit;
    return top;
}

BoxKey Scene::boxNear(QPointF point) const {
    for (std::int64_t reach = 100; reach < std::int64_t{1} << 34; reach *= 4) {
        std::vector<std::pair<double, BoxKey>> near;
        const auto half = static_cast<double>(reach);
        for (const SceneItem& item : m_index.within(QRectF(point, point).adjusted(-half, -half, half, half)))
            if (const Box* found = box(item.box); found && found->role != Box::Role::Frame)
                near.emplace_back((found->rect.center() - point).manhattanLength(), item.box);
        if (!near.empty())
            return std::ranges::min(near).second;
    }
    return {};
}

BoxKey Scene::standInFor(BoxKey key) const {
    BoxKey standIn = key;
    if (!box(key) && !key.value())
        standIn = key.group() ? m_lens.boxOf(key.group()) : m_lens.boxOf(key.node());
    if (!standIn && key.node())
        standIn = m_lens.boxOf(m_lens.grouping().groupOf(key.node()));
    return box(standIn) ? standIn : BoxKey();
}

std::set<BoxKey> Scene::withContents(std::set<BoxKey> keys) const {
    std::vector<BoxKey> pending(keys.begin(), keys.end());
    while (!pending.empty()) {
        const Box* frame = box(pending.back());
        pending.pop_back();
        if (!frame || frame->role != Box::Role::Frame)
            continue;
        for (const Member& member : m_lens.grouping().group(frame->key.group()).members)
            if (const BoxKey key = member.group ? BoxKey::of(member.group) : BoxKey::of(member.node);
                box(key) && keys.insert(key).second)
                pending.push_back(key);
        keys.insert_range(frame->values | std::views::filter([this](BoxKey key) { return box(key) != nullptr; }));
    }
    return keys;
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
            if (item.box != ignored && m_boxes.at(item.box).role != Box::Role::Frame)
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

std::vector<QRectF> Scene::horizontalRunsIn(const QRectF& area) const {
    std::vector<QRectF> runs;
    for (const SceneItem& item : m_index.within(area)) {
        if (item.box)
            continue;
        const Polyline& line = m_wires.at(item.wire).line(item.branch);
        for (std::size_t i = 1; i < line.size(); ++i)
            if (line[i - 1].y() == line[i].y() && line[i].y() > area.top() && line[i].y() < area.bottom())
                runs.push_back(QRectF(line[i - 1], line[i]).normalized());
    }
    return runs;
}

} // namespace graft
