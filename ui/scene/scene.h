#pragma once

#include "ui/scene/lens.h"
#include "ui/scene/overview.h"
#include "ui/scene/spatial_index.h"

#include <set>
#include <unordered_map>

namespace graft {

class BoxMaker;

/// The lines of one tensor.
struct Wire {
    struct Branch {
        BoxKey sink;
        /// Into the sink's inputs.
        std::size_t port = 0;
        Polyline line;
    };

    BoxKey source;
    Polyline trunk;
    std::vector<Branch> branches;
    /// Drawn as its name at both ends.
    bool isStub = false;

    const Polyline& line(int branch) const {
        return branch == SceneItem::trunk ? trunk : branches[static_cast<std::size_t>(branch)].line;
    }
};

/// A tensor's edge to one user, or with no sink, to all of them.
struct EdgeRef {
    ValueId value;
    BoxKey sink;
    int slot = 0;

    explicit operator bool() const { return static_cast<bool>(value); }
    bool operator==(const EdgeRef&) const = default;
};

/// The picture of one graph: where its boxes and wires are. It is laid out once, on any thread, and from then on
/// follows edits without moving what they did not touch.
class Scene {
public:
    Scene(const Model& model, const Shapes& shapes, GraphId graph, const ViewChoices& choices = {},
          const Progress& progress = {});

    GraphId graph() const { return m_graph; }
    /// As they were when it was laid out.
    const ViewChoices& choices() const { return m_choices; }
    const Lens& lens() const { return m_lens; }
    const Overview& overview() const { return m_overview; }
    QRectF bounds() const { return m_index.bounds(); }
    /// Null if there is none.
    const Box* box(BoxKey key) const;
    const Wire* wire(ValueId id) const;
    const std::unordered_map<BoxKey, Box>& boxes() const { return m_boxes; }
    const std::unordered_map<ValueId, Wire>& wires() const { return m_wires; }
    /// Where reading starts: the source of the longest run of the graph.
    BoxKey firstBox() const { return m_first; }

    std::vector<SceneItem> itemsWithin(const QRectF& area) const { return m_index.within(area); }
    /// A frame is hit only on its header.
    const Box* boxAt(QPointF point) const;
    /// No frame. None in an empty scene.
    BoxKey boxNear(QPointF point) const;
    /// The box itself, else the folded group that holds it, else none.
    BoxKey standInFor(BoxKey key) const;
    /// The keys, with all that lies in those of them that are frames.
    std::set<BoxKey> withContents(std::set<BoxKey> keys) const;
    /// The nearest edge within `reach`, leaving out those of the box `ignored`.
    EdgeRef edgeNear(QPointF point, double reach, BoxKey ignored = {}) const;

    /// A new node goes to `newNodeCentre` if that is given, else near what it is wired to.
    void update(const Model& model, const Shapes& shapes, const ChangeSet& changes,
                std::optional<QPointF> newNodeCentre = {});

    using Places = std::vector<std::pair<BoxKey, QPointF>>;
    /// Puts boxes' centres there; their wires follow.
    void move(const Places& places);
    /// Each box, and all in it, by its own step times `sign`.
    void shift(const Places& steps, double sign);
    /// The areas that moves and edits have changed since the last call.
    std::vector<QRectF> takeDamage() { return std::exchange(m_damage, {}); }
    /// The nearest centre to the box's own at which it covers no other.
    QPointF freeCentre(BoxKey key) const;

private:
    std::set<BoxKey> affectedBoxes(const Model& model, const BoxMaker& maker, const ChangeSet& changes) const;
    void refit(Box fresh);
    void placeNew(Box fresh, const BoxMaker& maker, std::optional<QPointF> centre);
    QPointF naturalCentre(const Box& fresh, const BoxMaker& maker) const;
    void putBox(Box box);
    void growFrameAround(const Box& box);
    std::vector<QRectF> obstaclesFor(const Box& box, const QRectF& area) const;
    void noteDamage(const QRectF& area);
    void applyOffsets();
    Box takeBox(BoxKey key);
    void rewire(ValueId id, const Model& model, const BoxMaker& maker);
    void route(ValueId id, Wire wire);
    std::optional<Wire> takeWire(ValueId id);
    static std::vector<SpatialIndex::Entry> entriesOf(ValueId id, const Wire& wire);
    std::vector<QRectF> obstaclesIn(const QRectF& area, BoxKey ignored) const;
    std::vector<QRectF> horizontalRunsIn(const QRectF& area) const;

    GraphId m_graph;
    ViewChoices m_choices;
    Lens m_lens;
    Overview m_overview;
    std::vector<QRectF> m_damage;
    BoxKey m_first;

    std::unordered_map<BoxKey, Box> m_boxes;
    std::unordered_map<ValueId, Wire> m_wires;
    SpatialIndex m_index;

    // What an undo needs to bring the old picture back.
    /// Each shape that a box has had, where it last had it.
    std::unordered_map<BoxKey, std::vector<Box>> m_formerBoxes;
    /// Wires as the layout drew them, kept from when an edit first touched them.
    std::unordered_map<ValueId, Wire> m_laidOut;
};

} // namespace graft
