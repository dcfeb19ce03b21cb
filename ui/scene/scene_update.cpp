// Keeping a scene in step with edits and drags.

#include "core/layout/local_layout.h"
#include "core/model/topology.h"
#include "ui/scene/box_maker.h"
#include "ui/scene/scene.h"

#include <map>

namespace graft {
namespace {

bool isAt(QPointF a, QPointF b) {
    return (a - b).manhattanLength() < 1;
}

/// The ports of a group, and those of captured values, have a negative slot. They are told apart by their values.
bool samePort(const BoxPort& a, const BoxPort& b) {
    return a.slot == b.slot && (a.slot >= 0 || a.value == b.value);
}

bool sameShape(const Box& a, const Box& b) {
    return a.rect.size() == b.rect.size() && std::ranges::equal(a.inputs, b.inputs, samePort) &&
           std::ranges::equal(a.outputs, b.outputs, samePort);
}

/// The place for a port that is nearest to the middle of its box and clear of those that are taken.
double freePortPlace(const std::vector<double>& taken) {
    constexpr double smallestGap = metrics::portPitch * 0.7;
    const auto isFree = [&taken](double x) {
        return std::ranges::none_of(taken, [x](double other) { return std::abs(other - x) < smallestGap; });
    };
    for (int step = 0;; ++step) {
        const double distance = step * metrics::portPitch;
        if (isFree(distance))
            return distance;
        if (isFree(-distance))
            return -distance;
    }
}

/// Ports that were there stay where they were, and new ones take the nearest gap. With no gap left, all stay spread
/// out.
void keepPorts(std::vector<BoxPort>& ports, const std::vector<BoxPort>& old, double width) {
    std::vector<BoxPort> kept = ports;
    std::vector<double> taken;
    std::vector<BoxPort*> fresh;
    for (BoxPort& port : kept) {
        const auto before = std::ranges::find_if(old, [&port](const BoxPort& other) { return samePort(port, other); });
        if (before == old.end()) {
            fresh.push_back(&port);
        } else {
            port.x = before->x;
            taken.push_back(port.x);
        }
    }
    for (BoxPort* port : fresh) {
        port->x = freePortPlace(taken);
        taken.push_back(port->x);
    }
    constexpr double cornerRoom = 8;
    if (std::ranges::all_of(taken, [width](double x) { return std::abs(x) <= width / 2 - cornerRoom; }))
        ports = std::move(kept);
}

void takePlaceOf(Box& fresh, const Box& old) {
    fresh.rect.moveTopLeft({old.rect.center().x() - fresh.rect.width() / 2, old.rect.top()});
    keepPorts(fresh.inputs, old.inputs, fresh.rect.width());
    keepPorts(fresh.outputs, old.outputs, fresh.rect.width());
}

/// The part of a trunk, which never runs upwards, from its start down to `y`.
Polyline downTo(const Polyline& trunk, double y) {
    Polyline part{trunk.front()};
    for (std::size_t i = 1; i < trunk.size() && part.back().y() < y; ++i)
        part.emplace_back(trunk[i].x(), std::min(trunk[i].y(), y));
    return part;
}

void addValuesOf(const Box& box, std::set<ValueId>& values) {
    for (const auto* ports : {&box.inputs, &box.outputs})
        for (const BoxPort& port : *ports)
            if (port.value)
                values.insert(port.value);
}

} // namespace

std::set<BoxKey> Scene::affectedBoxes(const Model& model, const BoxMaker& maker, const ChangeSet& changes) const {
    std::set<BoxKey> keys;
    for (const NodeId id : changes.nodes)
        keys.insert(m_lens.boxOf(model.has(id) ? ancestorIn(model, id, m_graph) : id));
    for (const auto* values : {&changes.values, &changes.relinked}) {
        for (const ValueId id : *values) {
            keys.insert({BoxKey::source(id), BoxKey::sink(id)});
            if (const Wire* old = wire(id))
                keys.insert_range(old->branches | std::views::transform(&Wire::Branch::sink));
            if (!model.has(id))
                continue;
            keys.insert(maker.sourceOf(id));
            keys.insert_range(maker.usersOf(id));
        }
    }
    // The box of an If or a Loop shows how many nodes its bodies have. A removed node no longer tells which body it lay
    // in, so all those boxes are made anew.
    if (std::ranges::any_of(changes.nodes, [&](NodeId id) {
            return !model.has(id) && !box(BoxKey::of(id)) && !m_lens.grouping().knows(id);
        }))
        for (const GraphId graph : model.graphs())
            if (outerGraph(model, graph) == m_graph)
                keys.insert(BoxKey::of(model.graph(graph).owner));
    keys.erase(BoxKey());
    return keys;
}

void Scene::update(const Model& model, const Shapes& shapes, const ChangeSet& changes,
                   std::optional<QPointF> newNodeCentre) {
    const std::set<GroupId> regrouped = m_lens.follow(model, changes);
    const BoxMaker maker(model, shapes, m_lens);
    std::set<BoxKey> keys = affectedBoxes(model, maker, changes);
    for (const GroupId id : regrouped)
        if (const BoxKey key = m_lens.boxOf(id); key && m_lens.isFolded(key.group()))
            keys.insert(key);
    std::vector<Box> present;
    for (const BoxKey key : keys) {
        std::set<ValueId> candidates;
        if (const Box* old = box(key)) {
            addValuesOf(*old, candidates);
            candidates.insert_range(old->rows | std::views::transform(&BoxRow::value));
        }
        if (key.group())
            candidates.insert_range(changes.relinked);
        if (maker.exists(key))
            present.push_back(maker.make(key, box(key) ? &candidates : nullptr));
        else if (box(key))
            takeBox(key);
    }
    // A box that kept its ports keeps the wires that the edit did not touch.
    std::set<ValueId> touched(changes.relinked.begin(), changes.relinked.end());
    for (const BoxKey key : keys)
        if (!box(key) && m_formerBoxes.contains(key) && !m_formerBoxes[key].empty())
            addValuesOf(m_formerBoxes[key].back(), touched);
    for (const Box& made : present) {
        const auto sameValues = [](const BoxPort& a, const BoxPort& b) { return a.value == b.value; };
        const Box* old = box(made.key);
        const bool keepsItsPorts = old && sameShape(made, *old) &&
                                   std::ranges::equal(made.inputs, old->inputs, sameValues) &&
                                   std::ranges::equal(made.outputs, old->outputs, sameValues);
        if (keepsItsPorts)
            continue;
        addValuesOf(made, touched);
        if (old)
            addValuesOf(*old, touched);
    }
    // Old boxes settle first, so that new ones find the gaps that are really there.
    const auto fresh =
        std::ranges::stable_partition(present, [this](const Box& made) { return box(made.key) != nullptr; });
    for (Box& made : std::ranges::subrange(present.begin(), fresh.begin()))
        refit(std::move(made));
    for (Box& made : fresh) {
        // Only the first new node goes where the user pointed.
        std::optional<QPointF> centre;
        if (made.key.node())
            centre.swap(newNodeCentre);
        placeNew(std::move(made), maker, centre);
    }
    for (const ValueId id : touched)
        rewire(id, model, maker);
}

/// Once the list is full, its last area grows to hold each further one.
void Scene::noteDamage(const QRectF& area) {
    constexpr std::size_t maxAreas = 256;
    if (m_damage.size() < maxAreas)
        m_damage.push_back(area);
    else
        m_damage.back() |= area.adjusted(0, 0, 1, 1);
}

void Scene::growFrameAround(const Box& box) {
    const BoxKey key = BoxKey::of(m_lens.frameOf(box.key));
    if (box.key.value() || !this->box(key) || this->box(key)->rect.contains(box.rect))
        return;
    Box frame = takeBox(key);
    const double flow = frame.anchor().x();
    frame.rect |= box.rect.adjusted(-10, -metrics::frameHeader - 4, 10, 10);
    frame.flowX = flow - frame.rect.left();
    growFrameAround(frame);
    putBox(std::move(frame));
}

/// Between two ranks, the layout leaves room for a box with no rows. One with rows would cover the label above it and
/// lose its own. So for such a box, those that stand right above and below it count with the room of their labels.
std::vector<QRectF> Scene::obstaclesFor(const Box& box, const QRectF& area) const {
    if (box.rows.empty())
        return obstaclesIn(area, {});
    constexpr QMarginsF labelRoom(0, Box::labelHeight / 2, Box::widestLabel / 3, Box::labelHeight / 2);
    std::vector<QRectF> obstacles =
        obstaclesIn(area.adjusted(-labelRoom.right(), -labelRoom.bottom(), 0, labelRoom.top()), {});
    for (QRectF& obstacle : obstacles) {
        const bool isBeside = obstacle.top() < box.rect.bottom() && obstacle.bottom() > box.rect.top();
        if (obstacle.width() > 0 && !isBeside)
            obstacle += labelRoom;
    }
    return obstacles;
}

void Scene::putBox(Box box) {
    noteDamage(box.rect);
    m_overview.stamp(box, true);
    m_index.insert({box.rect, {box.key}});
    m_boxes.insert_or_assign(box.key, std::move(box));
}

Box Scene::takeBox(BoxKey key) {
    Box taken = std::move(m_boxes.extract(key).mapped());
    m_index.remove({taken.rect, {key}});
    noteDamage(taken.rect);
    m_overview.stamp(taken, false);
    std::vector<Box>& former = m_formerBoxes[key];
    std::erase_if(former, [&taken](const Box& other) { return sameShape(other, taken); });
    former.push_back(taken);
    return taken;
}

void Scene::refit(Box fresh) {
    if (Box& old = m_boxes.at(fresh.key); sameShape(fresh, old)) {
        takePlaceOf(fresh, old);
        fresh.rect = old.rect;
        old = std::move(fresh);
        return;
    }
    const Box old = takeBox(fresh.key);
    const std::vector<Box>& former = m_formerBoxes[fresh.key];
    const auto earlier = std::ranges::find_if(former, [&fresh](const Box& other) { return sameShape(other, fresh); });
    takePlaceOf(fresh, earlier == former.end() ? old : *earlier);
    if (!old.rect.contains(fresh.rect))
        fresh.rect = freePlace(fresh.rect, [&](const QRectF& area) { return obstaclesFor(fresh, area); });
    putBox(std::move(fresh));
}

void Scene::placeNew(Box fresh, const BoxMaker& maker, std::optional<QPointF> centre) {
    if (const auto former = m_formerBoxes.find(fresh.key); former != m_formerBoxes.end() && !former->second.empty())
        takePlaceOf(fresh, former->second.back());
    else
        fresh.rect.moveCenter((centre ? *centre : naturalCentre(fresh, maker)).toPoint());

    fresh.rect = freePlace(fresh.rect, [&](const QRectF& area) {
        std::vector<QRectF> obstacles = obstaclesFor(fresh, area);
        // A wire is an obstacle of no width, which a box may cover. A node that the user puts down must not, since it
        // would look inserted, so then the wires get a width.
        for (QRectF& obstacle : obstacles)
            obstacle.setWidth(std::max(obstacle.width(), centre ? 1.0 : 0.0));
        return obstacles;
    });
    growFrameAround(fresh);
    putBox(std::move(fresh));
}

QPointF Scene::naturalCentre(const Box& fresh, const BoxMaker& maker) const {
    const double half = fresh.rect.height() / 2;
    std::optional<QPointF> above;
    for (const BoxPort& port : fresh.inputs) {
        const Box* source = port.value ? box(maker.sourceOf(port.value)) : nullptr;
        if (source && (!above || source->rect.bottom() > above->y()))
            above = QPointF(source->rect.center().x(), source->rect.bottom());
    }
    std::optional<QPointF> below;
    for (const BoxPort& port : fresh.outputs) {
        // It takes over a wire, as a dangling name does from the node that was removed.
        if (const Wire* old = wire(port.value); old && !above && !old->trunk.empty())
            return old->trunk.front() - QPointF(0, half);
        for (const BoxKey user : maker.usersOf(port.value))
            if (const Box* sink = box(user); sink && (!below || sink->rect.top() < below->y()))
                below = QPointF(sink->rect.center().x(), sink->rect.top());
    }
    if (above) {
        // It keeps above the title of a frame that the wire runs into.
        for (const SceneItem& item : m_index.within({*above, QSizeF(1, metrics::rankGap + 2 * half)}))
            if (const Box* frame = box(item.box);
                below && frame && frame->role == Box::Role::Frame && frame->rect.top() > above->y() + 2 * half)
                below->setY(std::min(below->y(), frame->rect.top()));
        const double gap = below && below->y() > above->y() ? below->y() - above->y() : INFINITY;
        return *above + QPointF(0, std::min(gap / 2, metrics::rankGap + half));
    }
    return below ? *below - QPointF(0, metrics::rankGap + half)
                 : bounds().topRight() + QPointF(fresh.rect.width(), half);
}

std::optional<Wire> Scene::takeWire(ValueId id) {
    auto entry = m_wires.extract(id);
    if (!entry)
        return std::nullopt;
    for (const SpatialIndex::Entry& line : entriesOf(id, entry.mapped())) {
        m_index.remove(line);
        noteDamage(line.first);
    }
    m_laidOut.try_emplace(id, entry.mapped());
    return std::move(entry.mapped());
}

void Scene::rewire(ValueId id, const Model& model, const BoxMaker& maker) {
    const std::optional<Wire> old = takeWire(id);
    if (!model.has(id) || !box(maker.sourceOf(id)))
        return;
    Wire wire{.source = maker.sourceOf(id), .isStub = old && old->isStub};
    for (const BoxKey user : maker.usersOf(id))
        for (std::size_t port = 0; box(user) && port < box(user)->inputs.size(); ++port)
            if (box(user)->inputs[port].value == id)
                wire.branches.push_back({user, port});
    if (!wire.branches.empty())
        route(id, std::move(wire));
}

/// Keeps each line of the layout whose two ends are where they were, and draws the others anew.
void Scene::route(ValueId id, Wire wire) {
    constexpr double stubLength = 12;
    constexpr std::size_t maxRoutedWithCare = 64;
    const Box& source = m_boxes.at(wire.source);
    const QPointF start = source.outputPoint(*std::ranges::find(source.outputs, id, &BoxPort::value));
    // A wire that an edit made has no layout to go back to.
    const Wire& laidOut = m_laidOut[id];
    const Polyline trunk =
        !laidOut.trunk.empty() && isAt(laidOut.trunk.front(), start) ? laidOut.trunk : Polyline{start};
    std::multimap<BoxKey, const Polyline*> oldLines;
    for (const Wire::Branch& branch : laidOut.branches)
        if (trunk.size() > 1 && !branch.line.empty())
            oldLines.emplace(branch.sink, &branch.line);
    const Obstacles obstacles = [&](const QRectF& area) {
        constexpr double longestRoutedWithCare = 6000;
        if (wire.branches.size() > maxRoutedWithCare || area.width() + area.height() > longestRoutedWithCare)
            return std::vector<QRectF>();
        std::vector<QRectF> inTheWay = obstaclesIn(area, {});
        inTheWay.append_range(horizontalRunsIn(area));
        return inTheWay;
    };

    double lowestJunction = start.y();
    for (Wire::Branch& branch : wire.branches) {
        const Box& sink = m_boxes.at(branch.sink);
        const QPointF end = sink.inputPoint(sink.inputs[branch.port]);
        const auto [first, last] = oldLines.equal_range(branch.sink);
        const auto old =
            std::find_if(first, last, [end](const auto& entry) { return isAt(entry.second->back(), end); });
        if (wire.isStub) {
            branch.line = {end - QPointF(0, stubLength), end};
            continue;
        }
        const double junction = std::min(trunk.back().y(), end.y() - metrics::rankGap);
        const QPointF from = junction > start.y() + metrics::rankGap ? downTo(trunk, junction).back() : start;
        branch.line = old != last ? *old->second : routeWire(from, end, obstacles);
        lowestJunction = std::max(lowestJunction, branch.line.front().y());
    }
    wire.trunk = wire.isStub ? Polyline{start, start + QPointF(0, stubLength)} : downTo(trunk, lowestJunction);
    for (const SpatialIndex::Entry& line : entriesOf(id, wire)) {
        m_index.insert(line);
        noteDamage(line.first);
    }
    m_wires.insert_or_assign(id, std::move(wire));
}

void Scene::move(const Places& places) {
    std::set<ValueId> wires;
    std::unordered_map<BoxKey, QPointF> steps;
    for (const auto& [key, centre] : places) {
        if (!box(key))
            continue;
        Box moved = takeBox(key);
        // Its other shapes belong to the old place.
        m_formerBoxes.erase(key);
        steps[key] = centre - moved.rect.center();
        moved.rect.moveCenter(centre);
        addValuesOf(moved, wires);
        putBox(std::move(moved));
    }
    for (const ValueId id : wires) {
        std::optional<Wire> wire = takeWire(id);
        if (!wire)
            continue;
        const auto movesAlike = [&, source = wire->source](const Wire::Branch& branch) {
            return steps.contains(source) && steps.contains(branch.sink) && isAt(steps[source], steps[branch.sink]);
        };
        // A wire whose ends all move together keeps its course.
        if (std::ranges::all_of(wire->branches, movesAlike)) {
            Wire& course = m_laidOut[id] = *wire;
            for (QPointF& point : course.trunk)
                point += steps[course.source];
            for (QPointF& point : course.branches | std::views::transform(&Wire::Branch::line) | std::views::join)
                point += steps[course.source];
        }
        route(id, std::move(*wire));
    }
}

void Scene::shift(const Places& steps, double sign) {
    std::map<BoxKey, QPointF> sums;
    for (const auto& [moved, step] : steps)
        for (const BoxKey key : withContents({moved}))
            sums[key] += step * sign;
    Places places;
    for (const auto& [key, step] : sums)
        if (box(key))
            places.emplace_back(key, box(key)->rect.center() + step);
    move(places);
}

/// The layout may have changed since the user moved a box, and another may now stand in its place.
void Scene::applyOffsets() {
    if (m_lens.isFocused())
        return;
    shift({m_choices.offsets.begin(), m_choices.offsets.end()}, 1);
    for (const auto& [key, offset] : m_choices.offsets) {
        const Box* moved = box(key);
        const auto covers = [moved](const QRectF& other) { return other.width() > 0 && other.intersects(moved->rect); };
        if (moved && moved->role != Box::Role::Frame && std::ranges::any_of(obstaclesIn(moved->rect, key), covers))
            move({{key, freeCentre(key)}});
    }
}

QPointF Scene::freeCentre(BoxKey key) const {
    return freePlace(m_boxes.at(key).rect, [&](const QRectF& area) { return obstaclesIn(area, key); }).center();
}

} // namespace graft
